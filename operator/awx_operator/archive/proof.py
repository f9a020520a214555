"""What a drill has shown of a backup. It is noted on the AWXBackup, which outlives the AWXDrill."""

from datetime import datetime
from typing import Self

from pydantic import AwareDatetime, ValidationError

from awx_operator.core.changes import Change, amend
from awx_operator.core.objects import Object, annotation, name_of
from awx_operator.spec.base import Model

_ANNOTATION = "awx.ansible.com/proof"


class Proof(Model):
    of: str  # the AWXBackup's name, since a copy under another name is another backup
    time: AwareDatetime
    seconds: int
    passed: bool

    @classmethod
    def on(cls, backup: Object) -> Self | None:
        """The last drill's."""
        try:
            proof = cls.model_validate_json(annotation(backup, _ANNOTATION))
        except ValidationError:
            return None
        return proof if proof.of == name_of(backup) else None

    def noting(self, backup: Object) -> Change:
        return amend(backup, metadata={"annotations": {_ANNOTATION: self.model_dump_json()}})


def proven_at(backup: Object) -> datetime | None:
    proof = Proof.on(backup)
    return proof.time if proof and proof.passed else None
