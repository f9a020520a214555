"""Names for kinds and objects, and the compact form in which the cache holds an object."""

import json
import zlib
from dataclasses import dataclass
from sys import intern
from typing import Any, NamedTuple
from urllib.parse import quote

from ansible_operator.kube.nesting import MOST_LEVELS, depth

Obj = dict[str, Any]

JSON = "application/json"
MERGE_PATCH = "application/merge-patch+json"
APPLY_PATCH = "application/apply-patch+yaml"
ANNOTATION_PREFIX = "ansible.sdk.operatorframework.io/"
OWNER_NAME_ANNOTATION = "operator-sdk/primary-resource"
OWNER_TYPE_ANNOTATION = "operator-sdk/primary-resource-type"
_BOOKKEEPING = ("resourceVersion", "managedFields", "finalizers")


def group_of(api_version: str) -> str:
    return api_version.rpartition("/")[0]


def api_root(api_version: str) -> str:
    return f"/apis/{quote(api_version)}" if "/" in api_version else f"/api/{quote(api_version)}"


class Kind(NamedTuple):
    api_version: str
    name: str
    plural: str
    namespaced: bool
    watchable: bool
    has_status: bool

    def path(self, namespace: str = "") -> str:
        scope = f"/namespaces/{quote(namespace, safe='')}" if namespace and self.namespaced else ""
        return f"{api_root(self.api_version)}{scope}/{self.plural}"

    def key(self, namespace: str, name: str) -> "Key":
        return Key(self, namespace if self.namespaced else "", name)

    def key_of(self, obj: Obj) -> "Key":
        return Key(self, intern(obj["metadata"].get("namespace", "")), obj["metadata"]["name"])

    @property
    def is_secret(self) -> bool:
        return (self.api_version, self.name) == ("v1", "Secret")


def kinds_by_name(api_version: str, discovery: Obj | None) -> dict[str, Kind]:
    """From the answer at `api_root`. The names are those that kubectl takes."""
    resources = {item["name"]: item for item in (discovery or {}).get("resources") or []}
    kinds: dict[str, Kind] = {}
    for plural, item in resources.items():
        if "/" not in plural:
            watchable = {"get", "list", "watch"} <= set(item.get("verbs") or [])
            has_status = f"{plural}/status" in resources
            kind = Kind(api_version, item["kind"], plural, item["namespaced"], watchable, has_status)
            names = [kind.name, plural, item.get("singularName"), *(item.get("shortNames") or [])]
            kinds |= dict.fromkeys(filter(None, names), kind)
    return kinds


class Key(NamedTuple):
    kind: Kind
    namespace: str
    name: str

    @property
    def path(self) -> str:
        return f"{self.kind.path(self.namespace)}/{quote(self.name, safe='')}"

    def __str__(self) -> str:
        return f"{self.kind.name} {self.name}"


class Owner(NamedTuple):
    group: str
    kind: str
    namespace: str
    name: str

    @classmethod
    def of(cls, key: Key) -> "Owner":
        return cls(group_of(key.kind.api_version), key.kind.name, key.namespace, key.name)


def owners_of(obj: Obj) -> tuple[Owner, ...]:
    """An owner reference names no namespace, so a cluster-scoped owner comes with its dependent's."""
    metadata = obj["metadata"]
    owners = [
        Owner(group_of(ref["apiVersion"]), ref["kind"], metadata.get("namespace", ""), ref["name"])
        for ref in metadata.get("ownerReferences") or []
    ]
    annotations = metadata.get("annotations") or {}
    if OWNER_NAME_ANNOTATION in annotations and OWNER_TYPE_ANNOTATION in annotations:
        namespace, _, name = annotations[OWNER_NAME_ANNOTATION].rpartition("/")
        kind, _, group = annotations[OWNER_TYPE_ANNOTATION].partition(".")
        owners.append(Owner(group, kind, namespace, name))
    return tuple(Owner(*map(intern, owner)) for owner in owners)


def version_of(obj: Obj) -> int:
    """0 where an aggregated API gives none, or not a number."""
    text = obj["metadata"].get("resourceVersion") or ""
    return int(text) if text.isdecimal() else 0


@dataclass(slots=True)
class Entry:
    """A fleet has tens of thousands, so the object is compressed JSON and the words that recur are shared."""

    packed: bytes
    version: int
    uid: str
    labels: dict[str, str]
    owners: tuple[Owner, ...]
    content_hash: int
    status_hash: int
    # Known to be deleted, though the watch has not said so yet.
    gone: bool = False
    # The digest of a manifest that is known to change nothing in this version.
    settled: str = ""

    @classmethod
    def of(cls, obj: Obj) -> "Entry":
        metadata = obj["metadata"]
        labels = metadata.get("labels") or {}
        content = obj | {"status": None, "metadata": metadata | dict.fromkeys(_BOOKKEEPING)}
        return cls(
            packed=zlib.compress(json.dumps(obj, separators=(",", ":")).encode(), level=1),
            version=version_of(obj),
            uid=metadata.get("uid", ""),
            labels={intern(name): intern(str(value)) for name, value in labels.items()},
            owners=owners_of(obj),
            content_hash=hash(json.dumps(content, sort_keys=True)),
            status_hash=hash(json.dumps(obj.get("status"), sort_keys=True)),
        )

    @property
    def raw(self) -> bytes:
        return zlib.decompress(self.packed)

    @property
    def is_whole(self) -> bool:
        """A deeper object may have been cut when it was decoded."""
        return depth(self.raw) <= MOST_LEVELS

    def parsed(self) -> Obj:
        obj: Obj = json.loads(self.raw)
        return obj
