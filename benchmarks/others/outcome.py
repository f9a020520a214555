"""What a cluster holds after a reconcile, in a form that two clusters can share."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ansible_operator.kube.objects import ANNOTATION_PREFIX
from kube_sandbox import Sandbox
from kube_sandbox.client import Object

# By object, the value at each path.
Outcome = dict[str, dict[str, Any]]

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_OF_THE_CLUSTER = {
    *("APIService", "ComponentStatus", "ControllerRevision", "CustomResourceDefinition", "Endpoints"),
    *("EndpointSlice", "Event", "FlowSchema", "IPAddress", "Lease", "Node", "PriorityLevelConfiguration"),
    "ReplicaSet",
}
# What the cluster chooses anew each time, and what only a runtime writes.
_NOT_FROM_THE_ROLE = re.compile(
    r"metadata\.(uid|resourceVersion|generation|creationTimestamp|managedFields|ownerReferences|finalizers)"
    rf"|metadata\.annotations\.(operator-sdk/|deployment\.kubernetes\.io/|{re.escape(ANNOTATION_PREFIX)})"
    r"|spec\.(clusterIPs?|volumeName|ports\.\d+\.nodePort)|status\.observedGeneration|.*controller-uid$"
    r"|status\.conditions\.(Running|Successful|Failure|Ready|Reconciling|Stalled|Warnings)\."
    r"|.*\.lastTransitionTime$"
)


def outcome_in(sandbox: Sandbox) -> Outcome:
    groups = sandbox.client.request("GET", "/apis")["groups"]
    found = {}
    for version in ("v1", *(group["preferredVersion"]["groupVersion"] for group in groups)):
        root = "/api/v1" if version == "v1" else f"/apis/{version}"
        is_custom = "." in version.partition("/")[0] and ".k8s.io/" not in version
        for kind in sandbox.client.request("GET", root)["resources"]:
            if "list" not in kind["verbs"] or kind["kind"] in _OF_THE_CLUSTER:
                continue
            for obj in sandbox.client.request("GET", f"{root}/{kind['name']}")["items"]:
                metadata = obj["metadata"]
                if "generateName" not in metadata and not metadata.get("namespace", "").startswith("kube-"):
                    name = f"{kind['kind']} {metadata.get('namespace', '')}/{metadata['name']}"
                    found[name] = _from_the_role(obj, with_status=is_custom)
    return found


def differences(one: Outcome, other: Outcome, varies: Sequence[re.Pattern[str]]) -> list[str]:
    """Where a value may vary, such as a random password, it must still be there, and of the same type."""
    found = [f"{name} is on one side only" for name in sorted(one.keys() ^ other.keys())]
    for name in sorted(one.keys() & other.keys()):
        for path in sorted(one[name].keys() | other[name].keys()):
            place, left, right = f"{name} {path}", one[name].get(path), other[name].get(path)
            may_vary = any(pattern.search(place) for pattern in varies)
            if type(left) is not type(right) or (left != right and not may_vary):
                found.append(
                    place if name.startswith("Secret ") else f"{place}: {left!r:.200}, {right!r:.200}"
                )
    return found


def _from_the_role(obj: Object, *, with_status: bool) -> dict[str, Any]:
    status, notes = obj.pop("status", None), obj["metadata"].get("annotations", {})
    if _LAST_APPLIED in notes:  # so that only those of its values may vary which vary in the object
        notes[_LAST_APPLIED] = json.loads(notes[_LAST_APPLIED])
    if with_status and status:
        conditions = {item.get("type"): item for item in status.pop("conditions", None) or []}
        obj["status"] = status | ({"conditions": conditions} if conditions else {})
    return {path: value for path, value in _leaves(obj, "") if not _NOT_FROM_THE_ROLE.match(path)}


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if value and isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, f"{path}{key}.")
    else:
        yield path.removesuffix("."), value
