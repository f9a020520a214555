"""Reads that come from watches where they can, and that always see the operator's own writes."""

import asyncio
import builtins
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping
from functools import partial
from http import HTTPStatus
from typing import Any

from ansible_operator.base.tasks import cancel_all
from ansible_operator.kube.client import KubeClient
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.informer import Informer, Listener
from ansible_operator.kube.interests import Interests, View
from ansible_operator.kube.objects import Entry, Key, Kind, Obj, Owner, group_of, owners_of
from ansible_operator.kube.selectors import Selector

Spawn = Callable[[Coroutine[Any, Any, Any]], "asyncio.Task[Any]"]

_MOST_FETCHED_BY_NAME = 8


class Cache:
    """Holds watched resources, what the served ones own, and whatever a run has asked it to `hold`."""

    def __init__(self, client: KubeClient, namespaces: frozenset[str], spawn: Spawn) -> None:
        self.listeners: list[Listener] = []
        # (group, kind) of the watched resources, and for each whether this operator serves a resource.
        self.owner_kinds: set[tuple[str, str]] = set()
        self.serves: dict[tuple[str, str], Callable[[Owner], bool]] = {}
        # While one of these holds, long first lists leave the CPU and the API server to the runs.
        self.pressures: set[Callable[[], bool]] = set()
        self._client, self._namespaces, self._spawn = client, namespaces, spawn
        self._informers: dict[tuple[Kind, str], Informer] = {}
        self._watching: list[asyncio.Task[Any]] = []
        self._interests = Interests()
        # Of each view that is held.
        self._members: dict[View, set[Key]] = {}
        self._filled: set[View] = set()

    @property
    def is_filling(self) -> bool:
        return any(informer.is_in_long_first_list for informer in self._informers.values())

    def is_watched_kind(self, kind: Kind) -> bool:
        return (group_of(kind.api_version), kind.name) in self.owner_kinds

    def watch_everywhere(self, kind: Kind) -> list[Informer]:
        self.hold(View(kind, "", Selector()))
        return [informer for scope in self.scopes(kind) if (informer := self.watch(kind, scope))]

    def scopes(self, kind: Kind) -> list[str]:
        """The namespaces that are watched; the empty name stands for all."""
        return sorted(self._namespaces) if kind.namespaced and self._namespaces else [""]

    def watch(self, kind: Kind, namespace: str) -> Informer | None:
        """Start watching, if that is possible. A watch lasts until `clear`."""
        scope = self._scope(kind, namespace)
        if scope is None or not kind.watchable:
            return None
        if (kind, scope) not in self._informers:
            gives_way = partial(self._must_give_way, kind)
            informer = Informer(self._client, kind, scope, self._wants_object, self._changed, gives_way)
            self._informers[kind, scope] = informer
            self._watching.append(self._spawn(informer.run()))
        return self._informers[kind, scope]

    async def clear(self) -> None:
        """Ends every watch and forgets every object. Call it when no run is left."""
        watching, self._watching = self._watching, []
        self._informers.clear()
        self._filled.clear()
        for members in self._members.values():
            members.clear()
        await cancel_all(watching)

    def hold(self, target: Key | View, reader: Key | None = None) -> None:
        if isinstance(target, View) and target not in self._interests:
            self._members[target] = set(self.members(target))
        self._interests.add(target, reader)

    def release(self, target: Key | View, reader: Key | None = None) -> None:
        self._interests.remove(target, reader)
        if target in self._interests:
            return
        if isinstance(target, View):
            self._filled.discard(target)
        self._drop_unwanted([target] if isinstance(target, Key) else self._members.pop(target))

    def release_dependents(self) -> None:
        """Call it when a resource is no longer served."""
        self._drop_unwanted([key for informer in self._informers.values() for key in informer.entries])

    def readers_of(self, key: Key, entry: Entry | None) -> "builtins.list[Key]":
        """The resources whose runs hold the object, or a view that covers it."""
        return self._interests.readers_of(key, entry.labels if entry else {})

    def informer(self, kind: Kind, namespace: str) -> Informer | None:
        scope = self._scope(kind, namespace)
        return None if scope is None else self._informers.get((kind, scope))

    def peek(self, key: Key) -> Entry | None:
        """The last known state, however old."""
        informer = self.informer(key.kind, key.namespace)
        entry = informer.entries.get(key) if informer else None
        return None if entry is None or entry.gone else entry

    def members(self, view: View) -> dict[Key, Entry]:
        """The last known members, however old."""
        if view in self._members:
            return {key: entry for key in self._members[view] if (entry := self.peek(key))}
        demanded = dict(view.selector.equalities).items()  # sifts a fleet's objects far faster than `covers`
        return {
            key: entry
            for informer in self._informers_under(view)
            for key, entry in informer.entries.items()
            if demanded <= entry.labels.items() and not entry.gone and view.covers(key, entry.labels)
        }

    def follows(self, target: Key | View) -> bool:
        """Whether changes to it arrive, if not at once then with the list or after an outage."""
        informer = self.informer(target.kind, target.namespace)
        return bool(informer and not informer.refused)

    def knows(self, target: Key | View) -> bool:
        """Whether `peek` or `members` is as good as asking the API server."""
        informer = self.informer(target.kind, target.namespace)
        if not informer or not informer.live:
            return False
        if isinstance(target, View):
            return target in self._filled
        return target in informer.entries or not informer.exists(target)

    async def get(self, key: Key) -> Entry | None:
        return self.peek(key) if self.knows(key) else await self.refresh(key)

    async def refresh(self, key: Key) -> Entry | None:
        before = self.peek(key)
        try:
            return self.observe(key.kind, await self._client.call("GET", key.path))
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND or (before and not error.name):
                raise
        if before and (now := self.peek(key)) and now.uid == before.uid:
            now.gone = True
        return None

    async def list(self, view: View) -> dict[Key, Entry]:
        if self.knows(view) or await self._fill_by_name(view):
            return self.members(view)
        query = {"labelSelector": str(view.selector)}
        page = await self._client.call("GET", view.kind.path(view.namespace), query=query)
        header = {"apiVersion": view.kind.api_version, "kind": view.kind.name}
        found = {
            view.kind.key_of(item): self.observe(view.kind, header | item) for item in page["items"] or []
        }
        # With no watch to tell of them, members that have left would start one run after another.
        for key in self.members(view).keys() - found.keys():
            await self.refresh(key)
        if view in self._interests and self.informer(view.kind, view.namespace):
            self._filled.add(view)
        return found

    async def _fill_by_name(self, view: View) -> bool:
        """For each list by labels, the API server goes through the whole namespace."""
        informer, labels = self.informer(view.kind, view.namespace), view.selector.equalities
        if not (informer and informer.live and labels and view in self._interests):
            return False
        inside = (key for key in informer.bearers(labels) if view.namespace in ("", key.namespace))
        missing = [key for key in inside if key not in informer.entries]
        if len(missing) > _MOST_FETCHED_BY_NAME:
            return False
        for key in missing:
            await self.refresh(key)
        self._filled.add(view)
        return True

    def observe(self, kind: Kind, obj: Obj) -> Entry:
        """Take in an object that the API server has just returned."""
        key = kind.key_of(obj)
        if informer := self.informer(kind, key.namespace):
            informer.observe(key, obj)
        entry = self.peek(key)
        same = entry and str(entry.version) == obj["metadata"].get("resourceVersion")
        return entry if entry and same else Entry.of(obj)

    def _scope(self, kind: Kind, namespace: str) -> str | None:
        if not kind.namespaced or not self._namespaces:
            return ""
        return namespace if namespace in self._namespaces else None

    def _informers_under(self, view: View) -> Iterator[Informer]:
        for (kind, scope), informer in self._informers.items():
            if kind == view.kind and (not scope or view.namespace in ("", scope)):
                yield informer

    def _must_give_way(self, kind: Kind) -> bool:
        return any(is_pressed() for is_pressed in self.pressures) and not self.is_watched_kind(kind)

    def _wants_object(self, key: Key, obj: Obj) -> bool:
        return self._wants(key, obj["metadata"].get("labels") or {}, owners_of(obj))

    def _wants(self, key: Key, labels: Mapping[str, str], owners: Iterable[Owner]) -> bool:
        return (
            key in self._interests
            or any(map(self._is_served, owners))
            or any(self._interests.views_of(key, labels))
        )

    def _is_served(self, owner: Owner) -> bool:
        kind = owner.group, owner.kind
        return kind in self.owner_kinds and (kind not in self.serves or self.serves[kind](owner))

    def _drop_unwanted(self, keys: Iterable[Key]) -> None:
        for key in keys:
            informer = self.informer(key.kind, key.namespace)
            entry = informer.entries.get(key) if informer else None
            if informer and entry and not self._wants(key, entry.labels, entry.owners):
                del informer.entries[key]

    def _changed(self, key: Key, old: Entry | None, new: Entry | None) -> None:
        for view in self._interests.views_of(key, old.labels) if old else ():
            self._members[view].discard(key)
        for view in self._interests.views_of(key, new.labels) if new else ():
            self._members[view].add(key)
        for listener in self.listeners:
            listener(key, None if old and new and old.gone else old, new)
