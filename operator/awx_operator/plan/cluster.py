"""How a plan reads the cluster, and how it words the changes that it wants."""

import base64
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Protocol

from awx_operator.manifests.parts import API_VERSIONS, manifest
from awx_operator.spec.base import Object

# The field manager under which upstream's Python client writes.
_UPSTREAM_MANAGER = "OpenAPI-Generator"


class Cluster(Protocol):
    """Read-only. A change to anything that was `read` starts another run."""

    def read(self, references: Sequence[Mapping[str, Any]]) -> list[list[Object]]: ...

    def api_groups(self) -> set[str]: ...

    def text(self, path: str) -> str:
        """The body of a GET, or nothing: logs and Events are evidence that a cluster may lack."""

    def conceal(self, secrets: Sequence[str]) -> None:
        """Keeps the values of these Secrets out of what is reported."""


class ClusterWithExec(Cluster, Protocol):
    def exec_output(self, pod: str, container: str, command: Sequence[str]) -> bytes: ...


def named(kind: str, name: str) -> Object:
    return {"apiVersion": API_VERSIONS[kind], "kind": kind, "name": name}


def labelled(kind: str, labels: Mapping[str, str]) -> Object:
    return {"apiVersion": API_VERSIONS[kind], "kind": kind, "labels": labels}


def read_one(cluster: Cluster, kind: str, name: str) -> Object | None:
    return next(iter(cluster.read([named(kind, name)])[0]), None)


def name_of(item: Object) -> str:
    return str(item["metadata"]["name"])


def annotation(item: Object | None, key: str) -> str:
    return str((item["metadata"].get("annotations") or {}).get(key, "")) if item else ""


def label(item: Object, key: str) -> str:
    return str((item["metadata"].get("labels") or {}).get(key, ""))


def owned_by(item: Object, owner: Object) -> bool:
    return any(
        entry["uid"] == owner["metadata"]["uid"] for entry in item["metadata"].get("ownerReferences", [])
    )


def written_by_upstream(item: Object | None) -> bool:
    managers = item["metadata"].get("managedFields", []) if item else []
    return any(entry["manager"] == _UPSTREAM_MANAGER for entry in managers)


def is_terminating(item: Object) -> bool:
    return "deletionTimestamp" in item["metadata"]


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def created_at(item: Object) -> datetime:
    return datetime.fromisoformat(item["metadata"]["creationTimestamp"])


def secret_values(live: Object) -> dict[str, bytes]:
    return {key: base64.b64decode(value or "") for key, value in (live.get("data") or {}).items()}


def has_ended(pod: Object) -> bool:
    return pod.get("status", {}).get("phase") in ("Succeeded", "Failed")


def condition(item: Object, kind: str, status: str = "True") -> Object | None:
    conditions = item.get("status", {}).get("conditions") or []
    return next((entry for entry in conditions if (entry["type"], entry["status"]) == (kind, status)), None)


def has_succeeded(job: Object) -> bool:
    return bool(job.get("status", {}).get("succeeded") or condition(job, "Complete"))


def is_finished(job: Object) -> bool:
    return bool(has_succeeded(job) or condition(job, "Failed"))


def apply(wanted: Object, **options: Any) -> Object:
    return {"object": wanted, "mode": "apply", "take_over": [_UPSTREAM_MANAGER], **options}


def create(wanted: Object, *, owned: bool = True) -> Object:
    return {"object": wanted, "mode": "create", "owned": owned}


def patch(kind: str, name: str, *, metadata: Object | None = None, **body: Any) -> Object:
    partial = manifest(kind, name, **body)
    partial["metadata"] |= metadata or {}
    return {"object": partial, "mode": "patch", "owned": False}


def amend(live: Object, *, metadata: Object | None = None, **body: Any) -> Object:
    """A patch of this very object. If another has its name by now, the run ends and starts again."""
    return patch(
        live["kind"], name_of(live), metadata={"uid": live["metadata"]["uid"], **(metadata or {})}, **body
    )


def remove(live: Object) -> Object:
    """The deletion of this very object, whoever owns it."""
    return amend(live) | {"mode": "delete"}


def replacing(old: Object, new: Object) -> Object:
    """The merge patch that turns one value into the other."""
    changed = {
        key: replacing(old[key], value)
        if isinstance(old.get(key), dict) and isinstance(value, dict)
        else value
        for key, value in new.items()
    }
    return dict.fromkeys(old) | changed


def delete(kind: str, name: str, *, owned: bool = True, api_version: str = "") -> Object:
    return {"object": manifest(kind, name, api_version=api_version), "mode": "delete", "owned": owned}


def apply_or_delete(kind: str, name: str, wanted: Object | None) -> Object:
    return apply(wanted) if wanted else delete(kind, name)
