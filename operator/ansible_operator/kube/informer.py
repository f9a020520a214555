"""A list and watch of one kind, which holds only the objects that somebody needs."""

import asyncio
import math
import random
from collections.abc import Callable, Iterable
from http import HTTPStatus
from typing import NoReturn

from ansible_operator.kube.client import KubeClient
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.nesting import decode
from ansible_operator.kube.objects import Entry, Key, Kind, Obj, version_of
from ansible_operator.process.memory import give_back
from ansible_operator.telemetry.logs import get_logger

Listener = Callable[[Key, Entry | None, Entry | None], None]

# Parsed, a page takes several times its bytes, and one object may have a megabyte.
_PAGE_BYTES, _PAGE_SIZE = 2**19, 200
_ODD_ANSWER = (ValueError, KeyError, TypeError, AttributeError)
_FIRST_PAUSE, _LONGEST_OUTAGE_PAUSE, _LONGEST_REFUSAL_PAUSE = 0.2, 5, 30
# Until its first list ends, nothing tells of a change to the kind.
_MOST_SECONDS_GIVEN_WAY, _SECONDS_BETWEEN_LOOKS = 20.0, 0.05

log = get_logger("cache")


class Informer:
    """An object may also arrive in the answer to a request, ahead of the watch. The newer version wins."""

    def __init__(
        self,
        client: KubeClient,
        kind: Kind,
        namespace: str,
        wanted: Callable[[Key, Obj], bool],
        changed: Listener,
        must_give_way: Callable[[], bool],
    ) -> None:
        self.kind, self.namespace = kind, namespace
        self.entries: dict[Key, Entry] = {}
        # True while the watch keeps `entries` up to date.
        self.live = False
        self.listed = False
        # The server refuses the list or the watch, so changes are seen late or never.
        self.refused = False
        self.tried = asyncio.Event()
        # The first list has been tried, or is so long that asking for single objects is quicker.
        self.need_not_wait = asyncio.Event()
        self.trouble = f"{kind.plural} have not been listed yet"
        self.position = 0
        self._client, self._wanted, self._changed = client, wanted, changed
        self._must_give_way, self._seconds_to_give = must_give_way, _MOST_SECONDS_GIVEN_WAY
        # Of every object, held or not, by "namespace/name". It tells absent from merely not held.
        self._versions: dict[str, int] = {}
        # Likewise, a few bytes for each of its labels.
        self._marks: dict[str, bytes] = {}

    @property
    def is_in_long_first_list(self) -> bool:
        return self.need_not_wait.is_set() and not self.listed and not self.tried.is_set()

    def exists(self, key: Key) -> bool:
        return _short(key) in self._versions

    def bearers(self, labels: Iterable[tuple[str, str]]) -> list[Key]:
        """Every object, held or not, that has these labels, which are at least one; and seldom another."""
        shorts: Iterable[str] = self._marks
        for mark in map(_mark, labels):
            shorts = [short for short in shorts if mark in self._marks[short]]
        return [self.kind.key(*short.split("/", 1)) for short in shorts]

    def observe(self, key: Key, obj: Obj) -> None:
        """Take in the answer to a request, unless the watch has already told of something later."""
        version = version_of(obj)
        if version > self.position or version == self._versions.get(_short(key)):
            self._update(key, obj)

    async def run(self) -> NoReturn:
        pause, must_list = _FIRST_PAUSE, True
        while True:
            try:
                if must_list:
                    await self._list()
                    must_list = False
                await self._follow()
                pause = _FIRST_PAUSE
                await asyncio.sleep(0.01)  # a server that ends each watch at once must not make this spin
            except (ApiError, *_ODD_ANSWER) as caught:
                self.live = False
                odd = ApiError(
                    HTTPStatus.OK, f"its answer is not that of a Kubernetes API ({type(caught).__name__})"
                )
                error = caught if isinstance(caught, ApiError) else odd
                # The server no longer has the version, or does not have it yet: it was restored.
                if error.status == HTTPStatus.GONE or "Too large resource version" in str(error):
                    log.debug("The watch has expired; listing again", kind=self.kind.name)
                    must_list = True
                else:
                    self.refused = not error.is_transient and error.status != HTTPStatus.UNAUTHORIZED
                    must_list = must_list or self.refused
                    self._report(error)
                self._have_tried()
                await asyncio.sleep(pause * random.uniform(0.75, 1))
                pause = min(
                    pause * 2, _LONGEST_OUTAGE_PAUSE if error.is_transient else _LONGEST_REFUSAL_PAUSE
                )

    def _have_tried(self) -> None:
        self.tried.set()
        self.need_not_wait.set()

    async def _list(self) -> None:
        listed = set()
        query: Obj = {"limit": _PAGE_SIZE}
        while True:
            page = await self._next_page(query)
            if version_of(page) < self.position:  # etcd was restored, so later-looking versions are void
                self._versions = dict.fromkeys(self._versions, 0)
                self.position = 0
            if page["metadata"].get("remainingItemCount", 0) > _PAGE_SIZE:
                self.need_not_wait.set()
            for item in page.get("items") or []:
                await self._give_way()
                key = self.kind.key_of(item)
                listed.add(_short(key))
                self._update(key, {"apiVersion": self.kind.api_version, "kind": self.kind.name} | item)
            if not (token := page["metadata"].get("continue")):
                break
            query["continue"] = token
        self.position = version_of(page)
        for short in self._versions.keys() - listed:
            self._remove(self.kind.key(*short.split("/", 1)), self.position)
        self.listed = True
        give_back()

    async def _give_way(self) -> None:
        await asyncio.sleep(0)
        while self.is_in_long_first_list and self._seconds_to_give > 0 and self._must_give_way():
            self._seconds_to_give -= _SECONDS_BETWEEN_LOOKS
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)

    async def _next_page(self, query: Obj) -> Obj:
        """Changes the query's `limit`, so that pages fit."""
        while True:
            most = _PAGE_BYTES if query["limit"] > 1 else math.inf
            body = await self._client.get_at_most(self.kind.path(self.namespace), query, most)
            if body is not None:
                fitting = int(query["limit"] * _PAGE_BYTES * 0.7 / (len(body) + 1))
                query["limit"] = max(1, min(fitting, query["limit"] * 4, _PAGE_SIZE))
                page: Obj = decode(body)
                return page
            query["limit"] = max(1, query["limit"] // 5)

    async def _follow(self) -> None:
        seconds = math.ceil(self._client.timeout * random.uniform(1, 1.5))
        async for event in self._client.watch(self.kind.path(self.namespace), self.position, seconds):
            if event is None:
                self.live, self.refused, self.trouble = True, False, ""
                self._have_tried()
                continue
            obj = event["object"]
            self.position = version_of(obj)
            if event["type"] == "DELETED":
                self._remove(self.kind.key_of(obj), self.position)
            elif event["type"] != "BOOKMARK":
                self._update(self.kind.key_of(obj), obj)
        self.live = False

    def _update(self, key: Key, obj: Obj) -> None:
        version, old, short = version_of(obj), self.entries.get(key), _short(key)
        if version < self._versions.get(short, 0) or (old and old.version == version and not old.gone):
            return
        self._versions[short] = version
        self._marks[short] = b"".join(map(_mark, (obj["metadata"].get("labels") or {}).items()))
        if old or self._wanted(key, obj):
            new = self.entries[key] = Entry.of(obj)
            self._changed(key, old, new)

    def _remove(self, key: Key, version: int) -> None:
        if version >= self._versions.get(_short(key), 0):
            self._versions.pop(_short(key), None)
            self._marks.pop(_short(key), None)
            if old := self.entries.pop(key, None):
                self._changed(key, old, None)

    def _report(self, error: ApiError) -> None:
        """The client logs an outage, once for all watches."""
        place = f"namespace {self.namespace}" if self.namespace else "all namespaces"
        trouble = f"cannot watch {self.kind.plural} in {place}: {error}"
        if trouble != self.trouble and self.refused:
            log.error("Cannot watch a kind; trying again", kind=self.kind.name, error=trouble)
        self.trouble = trouble


def _mark(label: tuple[str, str]) -> bytes:
    return (hash(label) % 2**32).to_bytes(4)


def _short(key: Key) -> str:
    return f"{key.namespace}/{key.name}"
