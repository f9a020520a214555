"""Keeps one controller for each watch, and with --reload moves them to new content."""

import asyncio
import itertools
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, NoReturn

from ansible_operator.base.errors import FatalError
from ansible_operator.base.tasks import cancel_all
from ansible_operator.config.content import Edition
from ansible_operator.config.file_changes import FileChanges
from ansible_operator.controller.controller import Controller
from ansible_operator.controller.reconcile import Services
from ansible_operator.kube.cache import Spawn
from ansible_operator.process.workspace import remove
from ansible_operator.proxy.server import Proxy
from ansible_operator.runner.environment import warm_environment
from ansible_operator.runner.run import Launcher
from ansible_operator.runner.warm import WarmStart
from ansible_operator.telemetry.logs import get_logger

log = get_logger("manager")


class _Loaded(NamedTuple):
    edition: Edition
    warm: WarmStart
    launcher: Launcher


class Manager:
    _loaded: _Loaded

    def __init__(
        self, services: Services, proxy: Proxy, folder: Path, environment: dict[str, str], spawn: Spawn
    ) -> None:
        self._services, self._settings = services, services.settings
        self._proxy, self._folder, self._environment, self._spawn = proxy, folder, environment, spawn
        self._controllers: dict[str, tuple[Controller, asyncio.Task[None]]] = {}
        self._warm_starts: list[WarmStart] = []
        self._numbers = itertools.count(1)
        self._leading = False

    @property
    def trouble(self) -> str | None:
        troubles = (controller.trouble for controller, _ in self._controllers.values())
        return next(filter(None, troubles), None) if self._controllers else "starting"

    async def _load(self, edition: Edition) -> _Loaded:
        folder = self._folder / f"w{next(self._numbers)}"
        folder.mkdir(mode=0o700)
        try:
            if self._settings.reload:
                edition = await asyncio.to_thread(edition.copied_to, folder / "content")
        except FatalError:
            remove(folder)
            raise
        warm = WarmStart(
            folder, warm_environment(self._settings), edition.watches, self._spawn, edition.roles_paths
        )
        self._warm_starts.append(warm)
        try:
            await warm.start()
        except FatalError:
            await self._retire(warm, [])
            raise
        return _Loaded(edition, warm, Launcher(self._settings, self._proxy, warm, edition, self._environment))

    async def start(self, edition: Edition) -> None:
        """Readies Ansible, so that a standby can take over at once."""
        self._loaded = await self._load(edition)

    async def lead(self) -> None:
        """Returns when each kind has been listed, or has said why not."""
        self._leading = True
        await self._serve()

    async def stand_down(self) -> None:
        """Returns when no run is left. Another may lead meanwhile, so nothing that was seen is kept."""
        self._leading = False
        await self._stop(set(self._controllers))
        await self._services.cache.clear()

    async def _stop(self, gvks: set[str]) -> None:
        stopping = [self._controllers.pop(gvk) for gvk in gvks]
        for controller, _ in stopping:
            controller.looked_up.set()
        await cancel_all(task for _, task in stopping)

    async def _serve(self) -> None:
        loaded = self._loaded
        watches = {watch.gvk: watch for watch in loaded.edition.watches}
        await self._stop(self._controllers.keys() - watches.keys())
        for gvk, watch in watches.items() if self._leading else ():
            if gvk in self._controllers:
                self._controllers[gvk][0].replace(watch, loaded.launcher)
            else:
                controller = Controller(self._services, watch, loaded.launcher)
                self._controllers[gvk] = controller, self._spawn(controller.run())
        for controller, _ in list(self._controllers.values()):
            await controller.looked_up.wait()

    async def until_serving(self, seconds: float) -> None:
        """One kind that works is reason enough to stay. The others are tried for as long as it takes."""
        deadline = time.monotonic() + seconds
        while trouble := self.trouble:
            if time.monotonic() > deadline and not any(c.is_serving for c, _ in self._controllers.values()):
                raise FatalError(f"no watched kind could be listed: {trouble}")
            await asyncio.sleep(0.25)

    async def follow_changes(self, source: Edition, bundle: Path | None) -> NoReturn:
        with closing(FileChanges()) as changes:
            changes.follow([self._settings.watches_file], source.folders)
            log.debug("Following changes to the content")
            while True:
                await changes.wait()
                try:
                    source = Edition.read(self._settings, bundle)
                    changes.follow([self._settings.watches_file], source.folders)
                    candidate = await self._checked(await self._load(source))
                except FatalError as error:
                    log.error("The changed content is broken; keeping the last good one", error=str(error))
                    continue
                earlier, self._loaded = self._loaded, candidate
                await self._serve()
                self._spawn(self._retire(earlier.warm, self._runs()))
                log.info("Reloaded the content")

    async def drain(self, seconds: float) -> None:
        """Start no more runs, and give those under way some time."""
        for controller, _ in self._controllers.values():
            controller.stop_accepting()
        if runs := self._runs():
            await asyncio.wait(runs, timeout=seconds)

    async def close(self) -> None:
        for warm in self._warm_starts:
            await warm.stop()

    def _runs(self) -> "list[asyncio.Task[object]]":
        return [run for controller, _ in self._controllers.values() for run in controller.runs]

    async def _checked(self, loaded: _Loaded) -> _Loaded:
        for content in (content for watch in loaded.edition.watches for content in watch.contents):
            if problem := await loaded.launcher.check_syntax(content):
                await self._retire(loaded.warm, [])
                raise FatalError(
                    loaded.launcher.shorten_paths(f"{content.playbook or content.role}: {problem}")
                )
        return loaded

    async def _retire(self, warm: WarmStart, runs: "list[asyncio.Task[object]]") -> None:
        if runs:
            await asyncio.wait(runs)
        await warm.stop()
        self._warm_starts.remove(warm)
        remove(warm.folder)
