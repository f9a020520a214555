"""An empty cluster, with stand-ins for the Secrets and ConfigMaps that a spec names."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from awx_operator.cli.preview.stage import key_of
from awx_operator.core.changes import Change
from awx_operator.core.findings import Finding
from awx_operator.core.objects import Object, manifest, name_of
from awx_operator.manifests.names import Names
from awx_operator.manifests.parts import secret
from awx_operator.spec.advice import unused_fields
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.parse import parse_spec

_STAND_IN = b"stand-in-for-a-secret-value"
# One Secret that would do for any field.
_ANY_SECRET = {
    "host": b"database.invalid",
    "port": b"5432",
    "database": b"awx",
    "username": b"awx",
} | dict.fromkeys(
    [
        *("password", "secret", "secret_key", "url", "ldap-password", "ldap-ca.crt", "bundle-ca.crt"),
        *("tls.crt", "tls.key", "work-private-key.pem", "work-public-key.pem"),
    ],
    _STAND_IN,
)


@dataclass(frozen=True)
class Nowhere:
    namespace: str
    groups: frozenset[str] = frozenset()

    def read(self, references: Sequence[Mapping[str, Any]]) -> list[list[Object]]:
        return [[] for _ in references]

    def api_groups(self) -> set[str]:
        return set(self.groups)

    def serves(self, api_version: str, kind: str) -> bool:
        return True

    def outcome(self, manifest: Object, live: Object | None, change: Change) -> Object:
        return manifest


def implied_groups(resources: list[Object], *, openshift: bool) -> frozenset[str]:
    """Whoever asks for a Route has a cluster that serves them."""
    entries = {str((item.get("spec") or {}).get("ingress_type")).lower() for item in resources}
    return frozenset(["traefik.io", *(["route.openshift.io"] if openshift or "route" in entries else [])])


def stand_ins(resources: list[Object], given: list[Object]) -> list[Object]:
    made: dict[tuple[str, str], Object] = {}
    for resource in resources:
        for item in _named_by(resource) if resource["kind"] == "AWX" else ():
            made.setdefault(key_of(item), item)["data"] |= item["data"]
    return [item for key, item in made.items() if key not in map(key_of, given)]


def guessed_warnings(resources: list[Object], assumed: list[Object]) -> Iterator[Finding]:
    """Those that come only of taking a database for external, when its Secret may well say `managed`."""
    for resource in (item for item in resources if item["kind"] == "AWX"):
        spec, _ = parse_spec(AWXSpec, resource)
        if ("Secret", spec.postgres_configuration_secret) in map(key_of, assumed):
            external, managed = (
                set(unused_fields(spec, managed_database=is_managed, openshift=False))
                for is_managed in (False, True)
            )
            for finding in external - managed:
                yield replace(finding, message=f"AWX {name_of(resource)}: {finding.message}")


def stand_in_keys(resource: Object) -> list[Object]:
    """For a caller that does not show them: real ones take seconds to generate."""
    names = Names(name_of(resource))
    return [secret(name, {}, _ANY_SECRET) for name in (names.receptor_ca, names.work_signing)]


def _named_by(resource: Object) -> Iterator[Object]:
    spec, _ = parse_spec(AWXSpec, resource)
    for field, name in spec:
        if field.endswith("_secret") and name:
            yield secret(name, {}, _ANY_SECRET)
    for file in spec.extra_settings_files.secrets:
        yield secret(file.name, {}, {file.key: _STAND_IN})
    for file in spec.extra_settings_files.configmaps:
        yield manifest("ConfigMap", file.name, data={file.key: ""})
