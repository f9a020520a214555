"""Notices changed files."""

import asyncio
from collections.abc import Iterable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from ansible_operator.base.errors import FatalError

# An editor's save, or a kubelet's update of a mounted ConfigMap, is several events.
_SECONDS_TO_SETTLE = 0.5
_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
]


class FileChanges(events.FileSystemEventHandler):
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._changed = asyncio.Event()
        self._files: list[Path] = []
        self._trees: list[Path] = []
        self._observer = Observer()
        self._observer.start()

    def follow(self, files: Iterable[Path], trees: Iterable[Path]) -> None:
        self._files, self._trees = [file.absolute() for file in files], list(trees)
        self._observer.unschedule_all()
        folders = {file.parent: False for file in self._files} | dict.fromkeys(self._trees, True)
        for folder, recursive in folders.items():
            try:
                self._observer.schedule(self, str(folder), recursive=recursive, event_filter=_WRITES)
            except OSError as error:
                raise FatalError(f"cannot follow changes in {folder}: {error}") from None

    def close(self) -> None:
        self._observer.stop()

    async def wait(self) -> None:
        await self._changed.wait()
        while self._changed.is_set():
            self._changed.clear()
            await asyncio.sleep(_SECONDS_TO_SETTLE)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if any(self._matters(Path(str(path))) for path in (event.src_path, event.dest_path) if path):
            self._loop.call_soon_threadsafe(self._changed.set)

    def _matters(self, path: Path) -> bool:
        if path in self._files or path.name == "..data":  # the kubelet swaps that link
            return True
        inside = (path.relative_to(tree).parts for tree in self._trees if path.is_relative_to(tree))
        return any(not any(part.startswith((".", "__pycache__")) for part in parts) for parts in inside)
