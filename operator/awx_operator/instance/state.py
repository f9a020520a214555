"""What has been done for an instance, kept in ConfigMap NAME-operator-state.

Upstream's CRD prunes new status fields, so this cannot live in the status. Without the ConfigMap
it is rebuilt from the status, which is also how an instance is taken over.
"""

import json
from dataclasses import dataclass, field, replace
from typing import Annotated, TypeVar

from pydantic import BeforeValidator, PlainSerializer, TypeAdapter, ValidationError

from awx_operator.core.changes import Change, apply
from awx_operator.core.findings import Stalled
from awx_operator.core.objects import Object, manifest, name_of, present
from awx_operator.instance.course import Course, Setback
from awx_operator.instance.phases import POSTGRES_UPGRADE, ChangeEvent, Changing, UpgradeEvent, Upgrading
from awx_operator.manifests.instance import Instance
from awx_operator.spec.annotations import Hold

PLACE_LABEL = "awx.ansible.com/database"
# A record without the key `format` has this one. A new field needs no other; a new meaning does.
_FORMAT = "1"

T = TypeVar("T")
# Stored as `KEY=VALUE KEY=VALUE`.
Pairs = Annotated[
    dict[str, T],
    BeforeValidator(lambda text: dict(word.partition("=")[::2] for word in text.split())),
    PlainSerializer(lambda pairs: " ".join(f"{key}={value}" for key, value in pairs.items())),
]
_FROM_JSON = BeforeValidator(lambda text: json.loads(text or "{}"))
_TO_JSON = PlainSerializer(lambda record: record.model_dump_json(exclude_defaults=True).removeprefix("{}"))
Flag = Annotated[bool, PlainSerializer(lambda is_set: "true" if is_set else "")]


@dataclass(frozen=True)
class State:
    database: str = ""  # a checksum of where the database is
    place: str = ""  # another that is the same from every namespace; also a label
    checked: str = ""  # a checksum of what the last check of the database was for
    server: str = ""  # the major version that the server last gave
    volume: str = ""  # the uid of a managed database's claim
    copied: str = ""  # the Secret of the old database that was copied in
    old_server: str = ""  # that one's major version, if the usual pg_dump cannot read it
    migrated: str = ""  # the image whose schema the database has
    build: str = ""  # under a moving tag, the id of the image that the schema is for
    version: str = ""  # the version of AWX that last migrated
    admin: str = ""  # the superuser that was created
    initialised: str = ""  # a checksum of the inputs of the last initialisation
    # By its Secret's name, a checksum of the key that encrypts the database's credentials.
    key: Pairs[str] = field(default_factory=dict)
    key_is_restored: Flag = False  # a restore has just tried the key on this data, or was told not to
    # By claim, the size that the spec had at the take-over, which upstream never applied.
    sizes: Pairs[str] = field(default_factory=dict)
    settled: str = ""  # a checksum of the spec, while the instance is up to date with it
    # By field, the Secret in whose place upstream used a generated one.
    fallbacks: Pairs[str] = field(default_factory=dict)
    held: str = ""  # the ticket of the lock for which web and task are stopped
    restored: str = ""  # the uid of the restore that the data came from
    upgrade: Upgrading = Upgrading.NONE
    # By KIND/NAME, the replicas that each workload had before it was scaled to zero.
    paused: Pairs[int] = field(default_factory=dict)
    change: Annotated[Course, _FROM_JSON, _TO_JSON] = field(default_factory=Course)
    setback: Annotated[Setback, _FROM_JSON, _TO_JSON] = field(default_factory=Setback)
    key_setback: Annotated[Setback, _FROM_JSON, _TO_JSON] = field(default_factory=Setback)
    postgres_setback: Annotated[Setback, _FROM_JSON, _TO_JSON] = field(default_factory=Setback)
    restricted: Flag = False  # the namespace demanded Pod Security `restricted` at the install
    extras: str = ""  # as KIND/NAME, the objects that only some specs want, and that may exist
    shapes_job_pods: Flag = False  # it was new when the operator could give playbooks the pull Secrets and CA
    configured: str = ""  # a checksum of the pod for playbooks and the metrics account, if AWX has either
    hold: Hold = Hold.NONE  # the one that the task pods were last given
    password: str = ""  # a keyed checksum of the last value of the admin's Secret that was dealt with
    # By what is rotated, a checksum of the last request that was carried out.
    rotated: Pairs[str] = field(default_factory=dict)

    @staticmethod
    def load(config_map: Object) -> "State":
        """Raises Stalled."""
        data, subject = config_map.get("data") or {}, f"ConfigMap {name_of(config_map)}"
        if data.get("format", _FORMAT) != _FORMAT:
            raise Stalled("StateUnreadable", f"{subject} was written by a newer operator; use that version")
        try:
            return _STORED.validate_python({key: value.strip() for key, value in data.items()})
        except ValidationError as error:
            mistake = error.errors()[0]
            problem = f"{mistake['loc'][0]} {mistake['msg'].removeprefix('Input ')}"
            raise Stalled("StateUnreadable", f"In {subject}, {problem}; correct it") from None

    def save(self, instance: Instance) -> Change:
        labels = instance.labels | present(**{PLACE_LABEL: self.place})
        data = present(**_STORED.dump_python(self, mode="json"))
        return apply(manifest("ConfigMap", instance.names.state, labels, data=data))

    @property
    def has_data(self) -> bool:
        return bool(self.version or self.copied or self.restored)

    def on(self, database: str, volume: str) -> "State":
        """Another database, or another volume under the same one, is migrated and initialised anew.

        An old database is not copied again: its data is stale by now.
        """
        is_same = self.database in ("", database) and self.volume in ("", volume)
        known = self if is_same else self._of_unknown_data(UpgradeEvent.NEW_VOLUME)
        return replace(known, database=database, volume=volume, server=self.server if is_same else "")

    def after(self, restore: str) -> "State":
        if restore in ("", self.restored):
            return self
        unknown = self._of_unknown_data(UpgradeEvent.RESTORED)
        if self.change.phase is not Changing.ROLLING_BACK:
            unknown = replace(unknown, setback=Setback(), password="")
        change = self.change.on(ChangeEvent.RESTORED, now=0, patient_until=0)
        return replace(
            unknown, restored=restore, settled="", fallbacks={}, key_is_restored=True, change=change
        )

    def _of_unknown_data(self, cause: UpgradeEvent) -> "State":
        unmigrated = replace(self, migrated="", build="", version="", admin="", initialised="", checked="")
        upgrade = POSTGRES_UPGRADE.after(self.upgrade, cause)
        return replace(unmigrated, key={}, key_is_restored=False, upgrade=upgrade)


_STORED = TypeAdapter(State)
