"""Reading and editing `managedFields`, the API server's record of who set which field.

Whoever changes or removes a field takes it from its manager. So a manifest whose fields are all still
ours is intact, and no values need comparing: `1000m` that reads back as `1` is no difference.
"""

import copy
import json
from collections.abc import Collection
from typing import Any

from ansible_operator.kube.objects import Obj

FIELD_MANAGER = "ansible-operator"
_UNTRACKED = ("apiVersion", "kind", "status")
_UNTRACKED_METADATA = ("name", "namespace", "creationTimestamp", "resourceVersion", "uid")
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def _is_ours(entry: Obj) -> bool:
    return (entry.get("manager"), entry.get("operation"), entry.get("subresource")) == (
        FIELD_MANAGER,
        "Apply",
        None,
    )


def owns_all(manifest: Obj, live: Obj) -> bool:
    tracked = {key: value for key, value in manifest.items() if key not in _UNTRACKED}
    tracked["metadata"] = {k: v for k, v in manifest["metadata"].items() if k not in _UNTRACKED_METADATA}
    ours: Obj = next(filter(_is_ours, live["metadata"].get("managedFields") or []), {})
    return bool(ours.get("fieldsV1")) and _covers(ours["fieldsV1"], tracked, live)


def _covers(fields: Obj, wanted: Any, live: Any) -> bool:
    if isinstance(wanted, dict):
        live = live if isinstance(live, dict) else {}
        if fields.keys() <= {"."}:  # owned as a whole, or all that was ours inside it has been taken
            return _contains(live, wanted)
        return all(
            _covers(fields[f"f:{key}"], value, live.get(key)) if f"f:{key}" in fields else value == []
            for key, value in wanted.items()
        )
    if isinstance(wanted, list) and fields.keys() - {"."}:
        members = [(json.loads(name[2:]), inner) for name, inner in fields.items() if name != "."]
        return all(_covers_item(members, item, live if isinstance(live, list) else []) for item in wanted)
    return True


def _contains(live: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        # The server leaves out empty values of built-in kinds.
        return isinstance(live, dict) and all(
            _contains(live[key], value) if key in live else not value for key, value in wanted.items()
        )
    return bool(live == wanted)


def _covers_item(members: list[tuple[Any, Obj]], item: Any, live: list[Any]) -> bool:
    for identity, fields in members:
        if _is_identified(item, identity):
            return _covers(
                fields, item, next((other for other in live if _is_identified(other, identity)), None)
            )
    return False


def _is_identified(item: Any, identity: Any) -> bool:
    if not (isinstance(item, dict) and isinstance(identity, dict)):
        return bool(item == identity)
    # The server fills in a port's protocol before it makes the key.
    return all(
        item.get(key, "TCP" if key == "protocol" else value) == value for key, value in identity.items()
    )


def reassigned(live: Obj, take_over: Collection[str], hand_over: Collection[str]) -> list[Obj] | None:
    """`managedFields` in which those managers' fields are ours and those paths not; None if so already."""
    before = live["metadata"].get("managedFields") or []
    entries = copy.deepcopy(before)
    taken = [
        e for e in entries if e.get("manager") in take_over and not e.get("subresource") and not _is_ours(e)
    ]
    ours = next(filter(_is_ours, entries), None)
    if taken:
        if ours is None:
            ours = taken.pop(0)
            ours.update(manager=FIELD_MANAGER, operation="Apply")
        for entry in taken:
            entries.remove(entry)
            _merge(ours["fieldsV1"], entry.get("fieldsV1") or {})
        if _LAST_APPLIED in (live["metadata"].get("annotations") or {}):
            _merge(ours["fieldsV1"], {"f:metadata": {"f:annotations": {f"f:{_LAST_APPLIED}": {}}}})
    for path in hand_over:
        *parents, last = (f"f:{name}" for name in path.split("."))
        fields = ours["fieldsV1"] if ours else {}
        for parent in parents:
            fields = fields.get(parent, {})
        fields.pop(last, None)
    return None if entries == before else entries


def _merge(fields: Obj, more: Obj) -> None:
    for name, inner in more.items():
        _merge(fields.setdefault(name, {}), inner)
