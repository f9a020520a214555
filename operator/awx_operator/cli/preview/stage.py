"""A cluster as it would be: the changes so far, over what is there, with all work going well."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ansible_operator.apply.manifests import merge_patched, tidied
from ansible_operator.apply.owners import other_holder, with_owner
from ansible_operator.kube.objects import Kind
from awx_operator.core.changes import Change
from awx_operator.core.cluster import Access, Lookout
from awx_operator.core.findings import Stalled
from awx_operator.core.objects import Object, name_of, owned_by
from awx_operator.instance.lock import Lock

Key = tuple[str, str]  # kind, name
_NOW = "2000-01-01T00:00:00Z"


class Ground(Protocol):
    """What lies under a stage."""

    @property
    def namespace(self) -> str: ...

    def read(self, references: Sequence[Mapping[str, Any]]) -> list[list[Object]]: ...

    def api_groups(self) -> set[str]: ...

    def serves(self, api_version: str, kind: str) -> bool: ...

    def outcome(self, manifest: Object, live: Object | None, change: Change) -> Object:
        """The object as it would be stored. Raises Stalled if it would be refused."""


@dataclass
class Effect:
    before: Object | None
    after: Object | None
    manifest: Object | None = None
    # Deleted on the way, so that it is a new object even if it looks the same.
    recreated: bool = False
    # Scaled to zero on the way.
    stopped: bool = False


def key_of(item: Object) -> Key:
    return item["kind"], name_of(item)


class Stage:
    def __init__(self, ground: Ground, given: Iterable[Object] = ()) -> None:
        self.effects: dict[Key, Effect] = {}
        self._ground = ground
        self._objects: dict[Key, Object | None] = {}
        for item in given:
            self.put(item)

    def put(self, item: Object) -> Object:
        """Take it as being there, through no doing of the operator's."""
        stamps = {"uid": "/".join(key_of(item)), "generation": 1, "creationTimestamp": _NOW}
        placed = item | {"metadata": stamps | item["metadata"] | {"namespace": self._ground.namespace}}
        self._objects[key_of(item)] = placed
        return placed

    def read(self, references: Sequence[Mapping[str, Any]]) -> list[list[Object]]:
        return [[_gone_well(item) for item in self._find(reference)] for reference in references]

    def api_groups(self) -> set[str]:
        return self._ground.api_groups()

    def conceal(self, secrets: Sequence[str]) -> None:
        """A stage has no logs or Events to quote."""

    def text(self, path: str) -> str:
        return ""

    def try_exec(self, pod: str, container: str, command: Sequence[str]) -> bytes | None:
        return None

    def look(self, lookout: Lookout, usual: str, patience: float) -> str:
        return usual

    def access(self, api_version: str, kind: str) -> Access:
        return "granted" if self._ground.serves(api_version, kind) else "absent"

    def redacted(self, text: str) -> str:
        return text

    def foresee(self, changes: Sequence[Change]) -> list[Object]:
        return [
            self._ground.outcome(_tidied(change["object"]), self._as_found(change["object"]), change)
            for change in changes
        ]

    def _as_found(self, item: Object) -> Object | None:
        effect = self.effects.get(key_of(item))
        return effect.before if effect else self.current(item)

    def current(self, item: Object) -> Object | None:
        reference = {"apiVersion": item["apiVersion"], "kind": item["kind"], "name": name_of(item)}
        return next(iter(self._find(reference)), None)

    def make(self, change: Change, owner: Object) -> None:
        """One change, with the meaning that the apply action gives it. Raises Stalled."""
        wanted, mode = change["object"], change["mode"]
        key, current = key_of(wanted), self.current(wanted)
        effect = self.effects.get(key) or Effect(current, current)
        if mode == "delete":
            if current is None or (change["owned"] and not owned_by(current, owner)):
                return
            effect.after, effect.manifest, effect.recreated = None, None, True
        elif mode == "patch":
            if current is None:
                return
            effect.after = merge_patched(current, wanted)
            effect.stopped |= wanted.get("spec", {}).get("replicas") == 0
        else:
            manifest = _tidied(wanted)
            if (mode == "create" and current) or manifest == effect.manifest:
                return
            if current and (holder := other_holder(current, *key_of(owner))):
                raise Stalled("Conflict", f"{' '.join(key)} belongs to {holder}")
            owned = copy.deepcopy(manifest)
            if change["owned"]:
                owned["metadata"]["ownerReferences"] = with_owner(owned["metadata"], owner)
            # The server still has the deleted one, and would take this for a change to it.
            effect.after = owned if effect.recreated else self._ground.outcome(owned, effect.before, change)
            effect.manifest = manifest
        self.effects[key] = effect
        if effect.after:
            self.put(effect.after)
        else:
            self._objects[key] = None

    def _find(self, reference: Mapping[str, Any]) -> list[Object]:
        kind = reference["kind"]
        if kind == "Pod":
            return []  # they are read only to find trouble
        if (key := (kind, reference.get("name", ""))) in self._objects:
            return list(filter(None, [self._objects[key]]))
        found = [
            item
            for item in self._ground.read([reference])[0]
            if key_of(item) not in self._objects and not _is_a_backups_lock(item)
        ]
        if "labels" in reference:
            found += [
                item
                for item in filter(None, self._objects.values())
                if item["kind"] == kind
                and reference["labels"].items() <= item["metadata"].get("labels", {}).items()
            ]
        return found


def _tidied(item: Object) -> Object:
    return tidied(item, Kind(item["apiVersion"], item["kind"], "", True, True, False))


def _is_a_backups_lock(item: Object) -> bool:
    """That work goes well too, and soon."""
    lock = Lock.found_in(item) if item["kind"] == "ConfigMap" else None
    return bool(lock and lock.kind == "AWXBackup")


def _gone_well(item: Object) -> Object:
    if item["kind"] in ("Deployment", "StatefulSet"):
        counts = ("replicas", "readyReplicas", "updatedReplicas")
        spec = {"replicas": 1} | item["spec"]
        return item | {"spec": spec, "status": dict.fromkeys(counts, spec["replicas"])}
    if item["kind"] == "Job" and not item.get("status", {}).get("conditions"):
        return item | {"status": {"succeeded": 1}}
    if item["kind"] == "AWXBackup" and not item.get("status"):
        return item | {"status": {"backupDirectory": "/backups/FOLDER", "completionTime": _NOW}}
    if item["kind"] in ("HTTPRoute", "TLSRoute"):
        accepted = [{"type": "Accepted", "status": "True"}]
        parents = [{"parentRef": parent, "conditions": accepted} for parent in item["spec"]["parentRefs"]]
        return item | {"status": {"parents": parents}}
    if item["kind"] == "Route" and not item["spec"].get("host"):
        return item | {"spec": item["spec"] | {"host": "chosen-by-the-router.invalid"}}
    return item
