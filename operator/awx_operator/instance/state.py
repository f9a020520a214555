"""What has been done for an instance, kept in ConfigMap NAME-operator-state.

Upstream's CRD prunes new status fields, so this cannot live in the status. Without the ConfigMap
it is rebuilt from the status, which is also how an instance is taken over.
"""

from dataclasses import asdict, dataclass, fields, replace
from typing import Self

from awx_operator.core.changes import apply
from awx_operator.core.objects import Object, manifest, present
from awx_operator.manifests.instance import Instance

# The phases of a PostgreSQL upgrade.
COPYING, COPIED, DONE = "copying", "copied", "done"
# In State.key: a restore has just tried the key on this data, or was told not to.
TRIED_BY_RESTORE = "restored"
PLACE_LABEL = "awx.ansible.com/database"


@dataclass(frozen=True)
class State:
    database: str = ""  # a checksum of where the database is
    place: str = ""  # another that is the same from every namespace; also a label
    checked: str = ""  # a checksum of what the last check of the database was for
    volume: str = ""  # the uid of a managed database's claim
    copied: str = ""  # the Secret of the old database that was copied in
    migrated: str = ""  # the image whose schema the database has
    build: str = ""  # under a moving tag, the id of the image that the schema is for
    version: str = ""  # the version of AWX that last migrated
    admin: str = ""  # the superuser that was created
    initialised: str = ""  # a checksum of the inputs of the last initialisation
    key: str = ""  # NAME=CHECKSUM of the Secret whose key encrypts the database's credentials
    sizes: str = ""  # CLAIM=SIZE as the spec had it at the take-over, which upstream never applied
    settled: str = ""  # a checksum of the spec, while the instance is up to date with it
    fallbacks: str = ""  # FIELD=NAME of each Secret in whose place upstream used a generated one
    held: str = ""  # the ticket of the turn for which web and task are stopped
    restored: str = ""  # the uid of the restore that the data came from
    upgrade: str = ""  # how far the move from an older PostgreSQL is
    paused: str = ""  # KIND/NAME=REPLICAS of each workload that is scaled to zero

    @classmethod
    def load(cls, config_map: Object) -> Self:
        data = config_map.get("data") or {}
        return cls(**{field.name: data.get(field.name, "") for field in fields(cls)})

    def save(self, instance: Instance) -> Object:
        labels = instance.labels | present(**{PLACE_LABEL: self.place})
        return apply(manifest("ConfigMap", instance.names.state, labels, data=present(**asdict(self))))

    @property
    def has_data(self) -> bool:
        return bool(self.version or self.copied or self.restored)

    def on(self, database: str, volume: str) -> "State":
        """Another database, or another volume under the same one, is migrated and initialised anew.

        An old database is not copied again: its data is stale by now.
        """
        if self.database in ("", database) and self.volume in ("", volume):
            return replace(self, database=database, volume=volume)
        upgrade = "" if self.upgrade in ("", DONE) else COPYING
        return replace(self._of_unknown_data(), database=database, volume=volume, upgrade=upgrade)

    def after(self, restore: str) -> "State":
        if restore in ("", self.restored):
            return self
        upgrade = self.upgrade if self.upgrade == DONE else ""
        fresh = replace(self._of_unknown_data(), settled="", fallbacks="", upgrade=upgrade)
        return replace(fresh, restored=restore, key=TRIED_BY_RESTORE)

    def _of_unknown_data(self) -> "State":
        return replace(
            self,
            **dict.fromkeys(["migrated", "build", "version", "admin", "initialised", "key", "checked"], ""),
        )


def pairs(text: str) -> dict[str, str]:
    return {key: value for key, _, value in (word.partition("=") for word in text.split())}


def pairs_text(values: dict[str, str]) -> str:
    return " ".join(f"{key}={value}" for key, value in values.items())
