"""The points at which the tasks of whoever deploys the operator run."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Self

from awx_operator.core.changes import Change, amend
from awx_operator.core.objects import Object, annotation


class Point(StrEnum):
    BEFORE_MIGRATION = auto()
    AFTER_READY = auto()
    AFTER_BACKUP = auto()
    AFTER_RESTORE = auto()


@dataclass(frozen=True)
class Hook:
    """Tasks that are due. They stay so, and run again, until `done` has been applied."""

    point: Point
    facts: Object
    done: Change

    @classmethod
    def once_for(cls, occasion: str, point: Point, resource: Object, **facts: object) -> Self | None:
        """None once they have run. The note is on the resource, so that a copy of it does not repeat them."""
        note = f"awx.ansible.com/ran-{point.replace('_', '-')}"
        if annotation(resource, note) == occasion:
            return None
        return cls(point, facts, amend(resource, metadata={"annotations": {note: occasion}}))
