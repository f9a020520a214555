"""What a run would do for a backup that upstream has finished. The runtime calls it, as `takeOver`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from awx_operator.archive.origin import Provenance
from awx_operator.archive.record import has_record, result_of
from awx_operator.core.objects import Object

Get = Callable[[str, str, str], Object | None]


@dataclass(frozen=True)
class _ByName:
    get: Get

    def read(self, references: Sequence[Mapping[str, Any]]) -> list[list[Object]]:
        found = (self.get(item["apiVersion"], item["kind"], item["name"]) for item in references)
        return [[item] if item else [] for item in found]


def take_over(backup: Object, get: Get) -> Object | None:
    """None unless it is whole and only upstream has worked on it, so that there is nothing to clear up."""
    result = result_of(backup)
    if not result or has_record(backup) or "verified" in result:
        return None
    marks = [change["object"]["metadata"] for change in Provenance(backup, _ByName(get)).marking()]
    return {"annotations": marks[0]["annotations"] if marks else {}, "status": result}
