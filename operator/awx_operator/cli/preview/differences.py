"""A rehearsal's effects, as a person wants them told."""

import difflib
from dataclasses import dataclass
from typing import Literal

from awx_operator.cli.masking import Masker
from awx_operator.cli.output import as_yaml
from awx_operator.cli.preview.stage import Effect, key_of
from awx_operator.core.objects import Object

_TOLD_METADATA = ("name", "labels", "annotations", "finalizers", "ownerReferences")
_BOOKKEEPING = ("/applied", "/last-applied-configuration", "deployment.kubernetes.io/revision")
_WORKLOADS = ("Deployment", "StatefulSet")


@dataclass(frozen=True)
class Difference:
    kind: str
    name: str
    action: Literal["create", "update", "replace", "delete"]
    restarts: bool
    diff: str


def difference(effect: Effect, masker: Masker) -> Difference | None:
    before, after = effect.before, effect.after
    subject = after or before
    is_restarted = restarts(effect)
    if subject is None or (_essence(before) == _essence(after) and not effect.recreated and not is_restarted):
        return None
    kind, name = key_of(subject)
    old, new = (
        as_yaml(masker.object(_essence(item))).splitlines(True) if item else [] for item in (before, after)
    )
    diff = "".join(difflib.unified_diff(old, new, f"live/{kind}/{name}", f"planned/{kind}/{name}"))
    if not (before and after):
        return Difference(kind, name, "delete" if before else "create", False, diff)
    return Difference(kind, name, "replace" if effect.recreated else "update", is_restarted, diff)


def restarts(effect: Effect) -> bool:
    if not effect.before or not effect.after or effect.after["kind"] not in _WORKLOADS:
        return False
    before, after = effect.before["spec"], effect.after["spec"]
    runs = before.get("replicas", 1) and after.get("replicas", 1)
    return bool(runs and (effect.recreated or effect.stopped or before["template"] != after["template"]))


def _essence(item: Object | None) -> Object:
    """Without what the server, or a tool, keeps for its own books."""
    if item is None:
        return {}
    metadata = {key: item["metadata"].get(key) for key in _TOLD_METADATA}
    metadata["annotations"] = {
        key: value for key, value in (metadata["annotations"] or {}).items() if not key.endswith(_BOOKKEEPING)
    }
    metadata["ownerReferences"] = [
        {key: owner[key] for key in ("kind", "name")} for owner in metadata["ownerReferences"] or []
    ]
    body = {key: value for key, value in item.items() if key != "status"}
    return body | {"metadata": {key: value for key, value in metadata.items() if value}}
