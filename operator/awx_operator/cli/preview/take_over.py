"""An object after the operator has taken upstream's fields over, and applied its own manifest.

That takes two writes, and a dry run cannot build on another. So the merge is done here: the manifest,
plus whatever third parties own. A dry run of the result then adds the server's defaults.
"""

import copy
import json
from collections.abc import Iterable
from functools import reduce
from typing import Any

from ansible_operator.apply.field_ownership import FIELD_MANAGER
from awx_operator.core.objects import Object


def after_take_over(
    manifest: Object, live: Object, managers: list[Object], hand_over: Iterable[str]
) -> Object:
    """`managers` is the object's managedFields once the take-over is done."""
    kept = [
        entry.get("fieldsV1") or {}
        for entry in managers
        if entry["manager"] != FIELD_MANAGER and entry.get("subresource") != "status"
    ]
    kept += [
        reduce(lambda inner, name: {f"f:{name}": inner}, path.split(".")[::-1], Object())
        for path in hand_over
    ]
    merged = copy.deepcopy(manifest)
    for fields in kept:
        _graft(merged, live, fields)
    merged["metadata"] |= {"resourceVersion": live["metadata"]["resourceVersion"], "managedFields": managers}
    return merged


def _graft(target: Any, live: Any, fields: Object) -> None:
    """Copies what `fields` names, where the target says nothing."""
    for name, inner in fields.items():
        marker, _, key = name.partition(":")
        if marker == "f" and isinstance(live, dict) and isinstance(target, dict) and key in live:
            has_parts = inner.keys() - {"."}
            target.setdefault(key, type(live[key])() if has_parts else copy.deepcopy(live[key]))
            _graft(target[key], live[key], inner)
        elif marker in ("k", "v") and isinstance(live, list) and isinstance(target, list):
            identity = json.loads(key)
            theirs, ours = (_member(items, identity) for items in (live, target))
            if ours is not None:
                _graft(ours, theirs, inner)
            elif theirs is not None:
                target.append(copy.deepcopy(theirs))


def _member(items: list[Any], identity: Any) -> Any:
    def matches(item: Any) -> bool:
        if isinstance(identity, dict):
            return bool(identity.items() <= ({"protocol": "TCP"} | item).items())
        return bool(item == identity)

    return next(filter(matches, items), None)
