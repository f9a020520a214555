"""Whose turn it is to work on an instance: ConfigMap NAME-operation, which only one resource can create.

A restore's turn also tells how far it is. It outlives the resource, so that the installer can always
settle what a restore has left: it drops the old data after a switch, and otherwise puts it back.
"""

from dataclasses import asdict, dataclass, fields
from typing import Self

from awx_operator.manifests.operation_jobs import OPERATION_LABEL
from awx_operator.manifests.parts import manifest, present
from awx_operator.plan.cluster import create, delete, patch
from awx_operator.spec.base import Object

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

    @property
    def holder(self) -> str:
        return f"{self.kind} {self.name}"

    def take(self) -> Object:
        record = manifest(
            "ConfigMap", turn_name(self.awx), {OPERATION_LABEL: self.uid}, data=present(**asdict(self))
        )
        return create(record, owned=not self.phase)

    def enter(self, phase: str, **more: str) -> Object:
        return patch("ConfigMap", turn_name(self.awx), data={"phase": phase, **more})

    def end(self) -> Object:
        return delete("ConfigMap", turn_name(self.awx), owned=False)
