"""Whose turn it is to work on an instance: ConfigMap NAME-operation, which only one resource can create.

A restore's turn also tells how far it is. It outlives the resource, so that the installer can always
settle what a restore has left: it drops the old data after a switch, and otherwise puts it back.
"""

from dataclasses import asdict, dataclass, fields
from typing import Self

from awx_operator.core.changes import amend, create, remove
from awx_operator.core.cluster import Cluster, read_one
from awx_operator.core.objects import Object, manifest, present
from awx_operator.manifests.operation_jobs import OPERATION_LABEL

STOPPING, LOADING, SWITCHING, SWITCHED, UNDOING = "stopping", "loading", "switching", "switched", "undoing"
# On an AWX: the uid of the last restore that went through. Writing it is the moment of the switch.
RESTORED_ANNOTATION = "awx.ansible.com/restored"
# On an AWX that a restore has made, until one goes through: that restore's name.
AWAITS_ANNOTATION = "awx.ansible.com/awaits-restore"


def turn_name(awx: str) -> str:
    return f"{awx}-operation"


def kept_name(awx: str) -> str:
    """The Secret with the spec and the Secrets that the last restore replaced."""
    return f"{awx}-before-restore"


@dataclass(frozen=True)
class Turn:
    awx: str
    kind: str
    name: str
    uid: str
    phase: str = ""
    source: str = ""  # a checksum of which backup is restored
    # The way back, set before the database is touched.
    schema: str = ""
    database: str = ""  # the name of its Secret
    image: str = ""
    pull_secrets: str = ""
    ticket: str = ""  # the ConfigMap's uid, which tells a restore's tries apart

    @classmethod
    def load(cls, config_map: Object) -> Self:
        data = (config_map.get("data") or {}) | {"ticket": config_map["metadata"]["uid"]}
        return cls(**{field.name: data.get(field.name, "") for field in fields(cls)})

    @classmethod
    def found_in(cls, config_map: Object | None) -> Self | None:
        """None also for another application's ConfigMap of that name."""
        turn = config_map and cls.load(config_map)
        return turn if turn and turn.kind in ("AWXBackup", "AWXRestore") and turn.name else None

    @property
    def holder(self) -> str:
        return f"{self.kind} {self.name}"

    def take(self) -> Object:
        record = manifest(
            "ConfigMap", turn_name(self.awx), {OPERATION_LABEL: self.uid}, data=present(**asdict(self))
        )
        return create(record, owned=not self.phase)

    def enter(self, phase: str, **more: str) -> Object:
        return amend(self._config_map, data={"phase": phase, **more})

    def end(self) -> Object:
        return remove(self._config_map)

    def live_holder(self, cluster: Cluster) -> Object | None:
        """A resource that came back under the holder's name is another one."""
        found = read_one(cluster, self.kind, self.name)
        return found if found and found["metadata"]["uid"] == self.uid else None

    def release_if_abandoned(self, cluster: Cluster) -> list[Object]:
        """A backup's turn goes with its owner, unless it came back without one. A restore's is settled."""
        return [] if self.phase or self.live_holder(cluster) else [self.end()]

    @property
    def _config_map(self) -> Object:
        return {"kind": "ConfigMap", "metadata": {"name": turn_name(self.awx), "uid": self.ticket}}
