"""The lock on an instance's database: ConfigMap NAME-operation, which only one resource can create.

A backup, a restore, and the AWX's own work on the schema each hold it. A restore's lock also tells how far
it is, and outlives the resource, so that the installer can always settle what a restore has left.
"""

from dataclasses import asdict, dataclass, fields
from typing import Self

from awx_operator.core.changes import Change, amend, create, remove
from awx_operator.core.cluster import Cluster, read_one
from awx_operator.core.findings import Stalled
from awx_operator.core.objects import Object, manifest, present
from awx_operator.instance.phases import RESTORE, RestoreEvent, Restoring
from awx_operator.manifests.operation_pods import OPERATION_LABEL

# On an AWX: the uid of the last restore that went through. Writing it is the moment of the switch.
RESTORED_ANNOTATION = "awx.ansible.com/restored"
# On an AWX that a restore has made, until one goes through: that restore's name.
AWAITS_ANNOTATION = "awx.ansible.com/awaits-restore"
_HOLDERS = ("AWX", "AWXBackup", "AWXRestore")


def lock_name(awx: str) -> str:
    return f"{awx}-operation"


def kept_name(awx: str) -> str:
    """The Secret with the spec and the Secrets that the last restore replaced."""
    return f"{awx}-before-restore"


@dataclass(frozen=True)
class Lock:
    awx: str
    kind: str
    name: str
    uid: str
    phase: Restoring | None = None  # only a restore has one
    source: str = ""  # a checksum of which backup is restored
    # The way back, set before the database is touched.
    schema: str = ""
    database: str = ""  # the name of its Secret
    image: str = ""
    pull_secrets: str = ""
    ticket: str = ""  # the ConfigMap's uid, which tells a restore's tries apart

    @classmethod
    def found_in(cls, config_map: Object | None) -> Self | None:
        """None also for another application's ConfigMap of that name."""
        data = (config_map or {}).get("data") or {}
        if not config_map or data.get("kind") not in _HOLDERS or not data.get("name"):
            return None
        stored: Object = {field.name: data.get(field.name, "") for field in fields(cls)}
        if stored["phase"] not in list(Restoring):
            problem = (
                f"ConfigMap {config_map['metadata']['name']} has a phase that this operator does not know"
            )
            raise Stalled("StateUnreadable", f"{problem}; let the operator that began the restore finish it")
        stored["phase"] = Restoring(stored["phase"]) if stored["phase"] else None
        return cls(**stored | {"ticket": config_map["metadata"]["uid"]})

    @property
    def holder(self) -> str:
        return f"the migration of AWX {self.name}" if self.kind == "AWX" else f"{self.kind} {self.name}"

    def take(self) -> Change:
        record = manifest(
            "ConfigMap", lock_name(self.awx), {OPERATION_LABEL: self.uid}, data=present(**asdict(self))
        )
        return create(record, owned=not self.phase)

    def release(self) -> Change:
        return remove(self._config_map)

    def on(self, event: RestoreEvent, **way_back: str) -> Change:
        """Takes a restore to its next phase."""
        assert self.phase
        phase = RESTORE.after(self.phase, event)
        if phase is Restoring.ENDED:
            return self.release()
        return amend(self._config_map, data={"phase": phase.value, **way_back})

    def live_holder(self, cluster: Cluster) -> Object | None:
        """A resource that came back under the holder's name is another one."""
        found = read_one(cluster, self.kind, self.name)
        return found if found and found["metadata"]["uid"] == self.uid else None

    def release_if_abandoned(self, cluster: Cluster) -> list[Change]:
        """A lock goes with its owner, unless it came back without one. A restore's is settled instead."""
        return [] if self.phase or self.live_holder(cluster) else [self.release()]

    @property
    def _config_map(self) -> Object:
        return {"kind": "ConfigMap", "metadata": {"name": lock_name(self.awx), "uid": self.ticket}}
