"""One AWX and the objects that decisions about it depend on, read in one call."""

import re
from collections.abc import Iterator

from awx_operator.core.cluster import Cluster, labelled, named
from awx_operator.core.findings import InvalidSpec
from awx_operator.core.objects import Object, label, name_of, secret_values
from awx_operator.instance.lock import lock_name
from awx_operator.instance.ownership import MANAGED_BY, is_labelled_as, is_own
from awx_operator.instance.restriction import as_admitted
from awx_operator.instance.servers import Server, major_in_use, placed
from awx_operator.manifests.claims import metrics_claim_name
from awx_operator.manifests.inputs import Secret
from awx_operator.manifests.instance import LABEL, Instance
from awx_operator.manifests.older_postgres import OlderPostgres
from awx_operator.manifests.parts import POSTGRES_MAJOR
from awx_operator.manifests.volume_group import volume_group
from awx_operator.spec.annotations import Annotations
from awx_operator.spec.awx import AWXSpec, AWXStatus
from awx_operator.spec.environment import Environment
from awx_operator.spec.general import Secrets
from awx_operator.spec.parse import parse_spec

DEFAULT_SECRET_SUFFIXES = {
    "secret_key_secret": "secret-key",
    "postgres_configuration_secret": "postgres-configuration",
    "admin_password_secret": "admin-password",
    "broadcast_websocket_secret": "broadcast-websocket",
    "old_postgres_configuration_secret": "old-postgres-configuration",
}
_SERVICE_NAME = re.compile(r"[a-z][-a-z0-9]{0,62}")


def has_usable_name(resource: Object) -> bool:
    return bool(_SERVICE_NAME.fullmatch(name_of(resource)))


def check_name(resource: Object) -> None:
    if not has_usable_name(resource):
        problem = "a Service is named after it, so it needs a letter first, no dots and at most 63 characters"
        raise InvalidSpec("metadata.name", problem)


class Survey:
    def __init__(self, resource: Object, cluster: Cluster, environment: Environment) -> None:
        check_name(resource)
        self.resource = resource
        self.spec, self.spec_warnings = parse_spec(AWXSpec, resource)
        self.status = AWXStatus.model_validate(resource.get("status") or {})
        self.asked = Annotations.read(resource, self.spec)
        self.instance = Instance(
            name_of(resource),
            self.spec,
            environment,
            own_labels=resource["metadata"].get("labels") or {},
            openshift="route.openshift.io" in cluster.api_groups(),
            volume_group=volume_group(resource),
            hold=self.asked.hold,
            is_quiet=self.asked.is_quiet_copy,
        )
        wanted = list(dict.fromkeys(self._wanted()))
        jobs = labelled("Job", self.instance.member_labels)
        self.jobs, *found = cluster.read([jobs, *(named(kind, name) for kind, name in wanted)])
        self._found = {key: next(iter(objects), None) for key, objects in zip(wanted, found, strict=True)}
        record = self.live("ConfigMap", self.instance.names.state)
        self.instance = as_admitted(self.instance, resource, record)
        self.servers = self._servers()
        major = major_in_use(self.servers) or self._major_of_new_database()
        self.instance, self.on_next_postgres = placed(
            self.instance, major, self.servers[major], self.asked.postgres_version
        )

    def live(self, kind: str, name: str) -> Object | None:
        return self._found[kind, name]

    def own(self, kind: str, name: str) -> Object | None:
        """None also for another application's, or another instance's, of that name."""
        live, instance = self.live(kind, name), self.instance
        looks_so = bool(live and is_labelled_as(live, instance.member_labels))
        return live if live and is_own(live, "AWX", instance.name, looks_so=looks_so) else None

    def secret(self, name: str) -> Secret | None:
        found = self.live("Secret", name)
        return None if found is None else Secret(name, secret_values(found))

    def default_secret_name(self, field: str) -> str:
        return f"{self.instance.name}-{DEFAULT_SECRET_SUFFIXES[field]}"

    @property
    def database(self) -> Object | None:
        return self.live("StatefulSet", self.instance.names.database)

    @property
    def database_claim(self) -> Object | None:
        return self.live("PersistentVolumeClaim", self.instance.names.database_claim)

    @property
    def unsplit_deployment(self) -> Object | None:
        """The layout from before web and task were split."""
        return self.own("Deployment", self.instance.name)

    @property
    def task_deployment(self) -> Object | None:
        return self.own("Deployment", self.instance.names.task) or self.unsplit_deployment

    def older_server(self, older: OlderPostgres) -> Object | None:
        """Old releases did not label it with the instance."""
        live = self.live("StatefulSet", older.name)
        return live if live and self._is_operators(live) else None

    def older_claim(self, older: OlderPostgres) -> Object | None:
        """`postgres-NAME-postgres-0` is a name that other applications' claims have too."""
        claim, server = self.live("PersistentVolumeClaim", older.claim), self.live("StatefulSet", older.name)
        if server:
            return claim if self.older_server(older) else None
        is_anothers = claim and any(label(claim, key) for key in (MANAGED_BY, f"{LABEL}name", "app"))
        return claim if claim and (self._is_operators(claim) or not is_anothers) else None

    @property
    def has_older_claim(self) -> bool:
        return any(map(self.older_claim, OlderPostgres.all(self.instance)))

    def _servers(self) -> dict[int, Server]:
        """A claim of the first version's name has always counted, whoever made it."""
        servers = {}
        for major, names in self.instance.names.by_postgres_major.items():
            found = (
                self.live("StatefulSet", names.database),
                self.live("PersistentVolumeClaim", names.database_claim),
            )
            servers[major] = Server(
                *(
                    item if item and (major == POSTGRES_MAJOR or self._is_operators(item)) else None
                    for item in found
                )
            )
        return servers

    def _major_of_new_database(self) -> int:
        """The Secret of a restored instance tells it too, where the CRD has dropped the field."""
        field = "postgres_configuration_secret"
        secret = self.secret(getattr(self.spec, field) or self.default_secret_name(field))
        host = secret.data.get("host", b"").decode(errors="replace") if secret else ""
        return self.asked.postgres_version or self.instance.names.major_at(host) or POSTGRES_MAJOR

    def _is_operators(self, live: Object) -> bool:
        return label(live, MANAGED_BY) == self.instance.member_labels[MANAGED_BY]

    def _wanted(self) -> Iterator[tuple[str, str]]:
        instance, spec, names = self.instance, self.spec, self.instance.names
        secrets = [
            *map(self.default_secret_name, DEFAULT_SECRET_SUFFIXES),
            *(getattr(spec, field) for field in Secrets.model_fields if field.endswith("_secret")),
            *(file.name for file in spec.extra_settings_files.secrets),
            *(
                names.receptor_ca,
                names.work_signing,
                names.credentials,
                names.key_in_use,
                names.next_key,
                spec.route_tls_secret,
            ),
        ]
        yield from (("Secret", name) for name in secrets if name)
        yield from (("ConfigMap", file.name) for file in spec.extra_settings_files.configmaps)
        yield from (("ConfigMap", name) for name in (names.state, lock_name(instance.name)))
        yield from (("Deployment", name) for name in (names.web, names.task, instance.name))
        yield from (("Service", name) for name in (names.service, names.next_database))
        for other in names.by_postgres_major.values():
            yield from ((kind, other.database) for kind in ("StatefulSet", "Service"))
            yield "PersistentVolumeClaim", other.database_claim
        for older in OlderPostgres.all(instance):
            yield from (("StatefulSet", older.name), ("PersistentVolumeClaim", older.claim))
        for claim in (names.projects_claim, metrics_claim_name(instance)):
            yield "PersistentVolumeClaim", claim
        yield "AWX", instance.name  # so that a change of its labels or annotations starts a run
        if spec.ingress_type == "Route":
            yield "Route", instance.name
