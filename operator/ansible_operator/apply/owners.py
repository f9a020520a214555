"""Whose an object is."""

from ansible_operator.kube.objects import Obj


def with_owner(metadata: Obj, owner: Obj) -> list[Obj]:
    """The object's owner references, with one to this resource among them."""
    references: list[Obj] = metadata.get("ownerReferences") or []
    if any(reference.get("uid") == owner["metadata"]["uid"] for reference in references):
        return references
    ours = {key: owner[key] for key in ("apiVersion", "kind")}
    return [*references, ours | {key: owner["metadata"][key] for key in ("name", "uid")}]


def other_holder(live: Obj, kind: str, name: str) -> str:
    """Whoever else has it. Two resources that both applied it would undo each other for ever."""
    references = live["metadata"].get("ownerReferences") or []
    if any((owner["kind"], owner["name"]) == (kind, name) for owner in references):
        return ""
    holders = (owner for owner in references if owner["kind"] == kind or owner.get("controller"))
    return next((f"{owner['kind']} {owner['name']}" for owner in holders), "")
