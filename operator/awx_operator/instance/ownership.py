"""Which objects and labels are a resource's own to change."""

from collections.abc import Callable, Iterable, Mapping

from awx_operator.core.changes import Change, amend
from awx_operator.core.cluster import Cluster
from awx_operator.core.findings import Stalled
from awx_operator.core.objects import Object, annotation, label, name_of
from awx_operator.manifests.instance import LABEL

MANAGED_BY, PART_OF, OPERATOR_VERSION = (
    f"{LABEL}{key}" for key in ("managed-by", "part-of", "operator-version")
)
ADOPT_ANNOTATION = "awx.ansible.com/adopt"


def is_own(live: Object, kind: str, name: str, *, looks_so: bool) -> bool:
    """An object that came back has no owners, and then its looks decide."""
    owners = live["metadata"].get("ownerReferences") or []
    if any((owner["kind"], owner.get("name")) == (kind, name) for owner in owners):
        return True
    has_master = any(owner["kind"] == kind or owner.get("controller") for owner in owners)
    return not has_master and (looks_so or annotation(live, ADOPT_ANNOTATION) == name)


def is_labelled_as(live: Object, labels: Mapping[str, str]) -> bool:
    return all(label(live, key) == labels[key] for key in (PART_OF, MANAGED_BY))


def check_own(
    changes: Iterable[Change], resource: Object, cluster: Cluster, is_alike: Callable[[Object, Object], bool]
) -> None:
    """Raises Stalled if an apply would land on another's object. `is_alike` takes live, then wanted."""
    wanted = [change["object"] for change in changes if change["mode"] == "apply"]
    references = [
        {"apiVersion": item["apiVersion"], "kind": item["kind"], "name": name_of(item)} for item in wanted
    ]
    others = dict.fromkeys(
        f"{item['kind']} {name_of(item)}"
        for item, found in zip(wanted, cluster.read(references), strict=True)
        for live in found
        if not is_own(live, resource["kind"], name_of(resource), looks_so=is_alike(live, item))
    )
    if others:
        raise conflict(", ".join(others), name_of(resource))


def conflict(objects: str, name: str) -> Stalled:
    return Stalled(
        "Conflict",
        f"Something else has made {objects}. Give this resource another name; or, to have an object "
        f"rewritten and later deleted with it, annotate that object with {ADOPT_ANNOTATION}={name}",
    )


def in_the_way(kind: str, name: str) -> Stalled:
    """Of an object that holds the operator's own records, and so cannot be adopted."""
    return Stalled("Conflict", f"{kind} {name} is not this operator's; delete or rename it")


def disowning(live: Object | None, owner: Object) -> list[Change]:
    """So that it outlives its owner."""
    owners = (live and live["metadata"].get("ownerReferences")) or []
    others = [entry for entry in owners if entry["uid"] != owner["metadata"]["uid"]]
    return [amend(live, metadata={"ownerReferences": others or None})] if live and others != owners else []


def self_labelling(resource: Object, labels: Mapping[str, str]) -> list[Change]:
    """A label that the resource's author has set stays, or their next server-side apply would conflict."""
    wanted = {
        key: value for key, value in labels.items() if key == OPERATOR_VERSION or not label(resource, key)
    }
    # Upstream's operator overwrites Helm's.
    is_helms = annotation(resource, "meta.helm.sh/release-name")
    if is_helms and label(resource, MANAGED_BY) in ("", labels[MANAGED_BY]):
        wanted[MANAGED_BY] = "Helm"
    return [amend(resource, metadata={"labels": wanted})]
