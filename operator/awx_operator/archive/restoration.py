"""What a backup's spec and Secrets become in a namespace, under a name."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from awx_operator.archive import parcel
from awx_operator.archive.snapshot import references
from awx_operator.core.changes import Change, amend, create, replacing
from awx_operator.core.cluster import Cluster, labelled, read_one
from awx_operator.core.findings import Finding, InvalidSpec, Stalled, warning
from awx_operator.core.objects import Object, annotation, label, manifest, name_of
from awx_operator.instance.lock import AWAITS_ANNOTATION
from awx_operator.instance.ownership import MANAGED_BY
from awx_operator.instance.survey import DEFAULT_SECRET_SUFFIXES
from awx_operator.manifests.backup_files import CORE_ENTRIES, Saved, Snapshot, damaged
from awx_operator.manifests.instance import image_fields
from awx_operator.manifests.names import Names
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.database import BUILT_MAJORS
from awx_operator.spec.parse import parse_spec

_DATABASE = "postgres_configuration_secret"
# The first would keep the database down, and the second would copy another over the restored one.
_DROPPED_FIELDS = ("idle_deployment", "old_postgres_configuration_secret")


def core_secret_names(awx: Object, field: str) -> list[str]:
    """The Secrets that may be in use, as far as the resource alone tells."""
    default = f"{name_of(awx)}-{DEFAULT_SECRET_SUFFIXES[field]}"
    given, reported = (awx.get("spec") or {}).get(field), awx.get("status", {}).get(CORE_ENTRIES[field])
    return [name for name in (given, reported) if name] or [default]


def kept_secrets(kept: Object, cluster: Cluster) -> Mapping[str, Saved]:
    """By name, those that a restore has put aside in NAME-before-restore."""
    files = parcel.unpacked(kept, cluster)
    return Snapshot.read(files).secrets if files else {}


def secret_overwrite(saved: Saved, live: Object) -> Change:
    return amend(live, data=replacing(live.get("data") or {}, saved.data))


@dataclass(frozen=True)
class Restoration:
    """No Secret is overwritten before the switch, and none ever that something else depends on."""

    snapshot: Snapshot
    name: str
    overrides: Object
    labels: Mapping[str, str]
    live: Object | None
    cluster: Cluster
    # The Secret on which the live AWX runs, which after a fallback is not the one that it names.
    database: str = ""
    image: str = ""  # for a spec that names none
    only_data: bool = False

    @property
    def in_place(self) -> bool:
        return self.live is not None and not annotation(self.live, AWAITS_ANNOTATION)

    @cached_property
    def spec(self) -> Object:
        names = {field: saved.name for field, saved in self._core.items()}
        kept = {key: value for key, value in self.snapshot.spec.items() if key not in _DROPPED_FIELDS}
        if self.in_place and self.overrides.get(_DATABASE) not in (None, names[_DATABASE]):
            problem = (
                f"AWX {self.name} exists, and keeps its database; change its own spec, or use a new name"
            )
            raise InvalidSpec(f"spec_overrides.{_DATABASE}", problem)
        if self.image and not (kept.get("image") and kept.get("image_version")):
            kept |= image_fields(self.image)
        given = kept | names | self.overrides
        return {key: value for key, value in given.items() if value is not None}

    @cached_property
    def secrets(self) -> dict[str, Saved]:
        """By name, as the backup has them."""
        names, wanted = Names(self.name), {}
        for entry, saved in self.snapshot.secrets.items():
            if entry == f"{self.snapshot.name}-receptor-ca":
                wanted[names.receptor_ca] = saved
            elif entry == f"{self.snapshot.name}-receptor-work-signing":
                wanted[names.work_signing] = saved
            elif entry not in CORE_ENTRIES.values():
                wanted[saved.name] = saved
        wanted |= {saved.name: saved for saved in self._core.values()}
        return {name: saved.model_copy(update={"name": name}) for name, saved in wanted.items()}

    @cached_property
    def replaced(self) -> dict[str, Object]:
        """The live Secrets that the switch overwrites. A connection that exists says where the data goes."""
        return {
            name: live
            for name, saved in self.secrets.items()
            if name != self._core[_DATABASE].name
            and not self.only_data
            and (live := self._differing(saved))
            and not self._user(live)
        }

    def warnings(self) -> list[Finding]:
        return [
            warning("SecretKept", f"Secret {name} differs from the backup's, and stays since {user} needs it")
            for name, saved in self.secrets.items()
            if name != self._core[_DATABASE].name
            and (live := self._differing(saved))
            and (user := self._user(live))
        ]

    def additions(self) -> list[Change]:
        return [create(item, owned=False) for item in self._objects]

    def switch(self) -> list[Change]:
        changes = [secret_overwrite(self.secrets[name], live) for name, live in self.replaced.items()]
        for name in self.secrets:
            live = read_one(self.cluster, "Secret", name)
            owners = live["metadata"].get("ownerReferences", []) if live else []
            if live and all(owner["kind"] == "AWX" for owner in owners):
                # Another AWX must not take a shared Secret with it when it is deleted.
                own = [owner for owner in owners if owner["name"] == self.name]
                changes.append(amend(live, metadata={"ownerReferences": own or None}))
        return changes

    def outlook(self) -> Cluster:
        """The cluster as the restored AWX will find it."""
        absent = [item for item in self._objects if not read_one(self.cluster, item["kind"], name_of(item))]
        overwritten = [
            item for item in self._objects if item["kind"] == "Secret" and name_of(item) in self.replaced
        ]
        hidden: dict[tuple[str, str], list[Object]] = {("ConfigMap", Names(self.name).state): []}
        return _Outlook(
            self.cluster, hidden | {(item["kind"], name_of(item)): [item] for item in absent + overwritten}
        )

    @cached_property
    def other_instances(self) -> list[Object]:
        return [awx for awx in self.cluster.read([labelled("AWX", {})])[0] if name_of(awx) != self.name]

    @cached_property
    def _objects(self) -> list[Object]:
        objects = [
            manifest("Secret", saved.name, self.labels, type=saved.type, data=saved.data)
            for saved in self.secrets.values()
        ]
        for saved in self.snapshot.config_maps:
            text = {key: value.decode() for key, value in saved.values.items()} if saved.is_text else None
            body: Object = {"binaryData": saved.data} if text is None else {"data": text}
            objects.append(manifest("ConfigMap", saved.name, self.labels, **body))
        return objects

    @cached_property
    def _core(self) -> dict[str, Saved]:
        """By field, the four Secrets of the status, under the names that they get."""
        found = {field: self.snapshot.secrets.get(entry) for field, entry in CORE_ENTRIES.items()}
        for field in ("secret_key_secret", _DATABASE):
            if not found[field]:
                raise damaged(f"secrets.yml has no {CORE_ENTRIES[field]}")
        return {
            field: self._connection(saved) if field == _DATABASE else self._under_free_name(field, saved)
            for field, saved in found.items()
            if saved
        }

    def _connection(self, saved: Saved) -> Saved:
        name, data = saved.name, saved.data
        if saved.values.get("type", b"").strip() == b"managed":
            name = f"{self.name}-{DEFAULT_SECRET_SUFFIXES[_DATABASE]}"
            # Upstream's CRD drops the field, and then only the host tells the version.
            asked = (self.snapshot.spec | self.overrides).get("postgres_version")
            had = Names(self.snapshot.name).major_at(saved.values.get("host", b"").decode(errors="replace"))
            major = next((item for item in BUILT_MAJORS if str(item) == str(asked)), had or BUILT_MAJORS[0])
            data = data | {
                "host": base64.b64encode(Names(self.name, postgres_major=major).database.encode()).decode()
            }
        if self.live and self.in_place:
            name = self.database or core_secret_names(self.live, _DATABASE)[0]
        return saved.model_copy(update={"name": name, "data": data})

    def _under_free_name(self, field: str, saved: Saved) -> Saved:
        default = f"{self.name}-{DEFAULT_SECRET_SUFFIXES[field]}"
        # A copy gets its own of a generated Secret, or neither instance could rotate it.
        is_originals = saved.name == f"{self.snapshot.name}-{DEFAULT_SECRET_SUFFIXES[field]}"
        for name in (default if is_originals else saved.name, default, f"{default}-restored"):
            renamed = saved.model_copy(update={"name": name})
            live = self._differing(renamed)
            if not (user := live and self._user(live)):
                return renamed
        raise Stalled("Conflict", f"Secret {name} differs from the backup's, and {user} needs it")

    def _differing(self, saved: Saved) -> Object | None:
        live = read_one(self.cluster, "Secret", saved.name)
        return live if live and Saved.of(live).data != saved.data else None

    def _user(self, secret: Object) -> str:
        """What else depends on the Secret's present values."""
        for owner in secret["metadata"].get("ownerReferences", []):
            if (owner["kind"], owner["name"]) != ("AWX", self.name):
                return f"{owner['kind']} {owner['name']}"
        for awx in self.other_instances:
            used = {name for field in CORE_ENTRIES for name in core_secret_names(awx, field)}
            try:
                used |= {name for kind, name in references(parse_spec(AWXSpec, awx)[0]) if kind == "Secret"}
            except Stalled:
                used |= {value for value in (awx.get("spec") or {}).values() if isinstance(value, str)}
            if name_of(secret) in used:
                return f"AWX {name_of(awx)}"
        is_operators = label(secret, MANAGED_BY) in ("awx-operator", "automationcontroller-operator")
        return "" if self.in_place or is_operators else "whoever made it"


@dataclass(frozen=True)
class _Outlook:
    cluster: Cluster
    planned: Mapping[tuple[str, str], list[Object]]

    def read(self, references: Sequence[Mapping[str, Any]]) -> list[list[Object]]:
        return [
            self.planned.get((reference["kind"], reference.get("name", "")), found)
            for reference, found in zip(references, self.cluster.read(references), strict=True)
        ]

    def api_groups(self) -> set[str]:
        return self.cluster.api_groups()

    def conceal(self, secrets: Sequence[str]) -> None:
        self.cluster.conceal(secrets)

    def text(self, path: str) -> str:
        return self.cluster.text(path)
