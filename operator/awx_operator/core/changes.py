"""The changes that a step can ask for."""

from collections.abc import Sequence
from typing import Any, Literal, NotRequired, TypedDict

from awx_operator.core.objects import Object, manifest, name_of

# The field manager under which upstream's Python client writes.
_UPSTREAM_MANAGER = "OpenAPI-Generator"


class Change(TypedDict):
    """As the apply action takes it. With a uid in its object's metadata, it is for that very object."""

    object: Object
    mode: Literal["apply", "create", "patch", "delete"]
    owned: bool
    take_over: NotRequired[Sequence[str]]  # field managers whose fields become ours
    hand_over: NotRequired[Sequence[str]]  # paths that are left to others from now on


def written_by_upstream(item: Object | None) -> bool:
    managers = item["metadata"].get("managedFields", []) if item else []
    return any(entry["manager"] == _UPSTREAM_MANAGER and not entry.get("subresource") for entry in managers)


def apply(wanted: Object, *, owned: bool = True, hand_over: Sequence[str] = ()) -> Change:
    return Change(
        object=wanted, mode="apply", owned=owned, take_over=[_UPSTREAM_MANAGER], hand_over=hand_over
    )


def create(wanted: Object, *, owned: bool = True) -> Change:
    return {"object": wanted, "mode": "create", "owned": owned}


def patch(kind: str, name: str, *, metadata: Object | None = None, **body: Any) -> Change:
    partial = manifest(kind, name, **body)
    partial["metadata"] |= metadata or {}
    return {"object": partial, "mode": "patch", "owned": False}


def amend(live: Object, *, metadata: Object | None = None, **body: Any) -> Change:
    """A patch of this very object. If another has its name by now, the run ends and starts again."""
    return patch(
        live["kind"], name_of(live), metadata={"uid": live["metadata"]["uid"], **(metadata or {})}, **body
    )


def remove(live: Object) -> Change:
    """The deletion of this very object, whoever owns it."""
    return Change(object=amend(live)["object"], mode="delete", owned=False)


def replacing(old: Object, new: Object) -> Object:
    """The merge patch that turns one value into the other."""
    changed = {
        key: replacing(old[key], value)
        if isinstance(old.get(key), dict) and isinstance(value, dict)
        else value
        for key, value in new.items()
    }
    return dict.fromkeys(old) | changed


def delete(kind: str, name: str, *, owned: bool = True, api_version: str = "") -> Change:
    return {"object": manifest(kind, name, api_version=api_version), "mode": "delete", "owned": owned}


def apply_or_delete(kind: str, name: str, wanted: Object | None) -> Change:
    return apply(wanted) if wanted else delete(kind, name)
