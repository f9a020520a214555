"""Keeps a warm parent running, and replaces it when it dies, sticks or is out of date."""

import asyncio
import json
import math
import os
import signal
import socket
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from ansible_operator.base.errors import FatalError
from ansible_operator.config.watches import Watch
from ansible_operator.kube.cache import Spawn
from ansible_operator.plugins.order import SPEEDUPS
from ansible_operator.process import processes
from ansible_operator.runner import shim, warm_parent
from ansible_operator.telemetry import metrics
from ansible_operator.telemetry.logs import get_logger

_SECONDS_TO_START = 120
_SECONDS_TO_STOP = 1

log = get_logger("runner")


def kill_child(process: asyncio.subprocess.Process) -> None:
    """`process.kill()` reaps a child that has just ended, and asyncio then warns of an unknown one."""
    if process.returncode is None:
        processes.send(process.pid, signal.SIGKILL)


def _report_speedups(off: Mapping[str, str]) -> None:
    for name in SPEEDUPS:
        metrics.speedups.labels(name).set(name not in off)
        if name in off:
            log.warning("A speed-up is off; runs take longer", speedup=name, cause=off[name])


class WarmStart:
    """The operator owns the socket, so a run that begins while the parent is being replaced only waits."""

    def __init__(
        self,
        folder: Path,
        environment: Mapping[str, str],
        watches: Sequence[Watch],
        spawn: Spawn,
        roles_paths: Sequence[Path] = (),
    ) -> None:
        self.folder = folder
        self.command = [sys.executable, "-IS", shim.__file__, str(folder)]
        self.ready = asyncio.Event()
        self._ready_at = 0.0
        self._environment, self._spawn = environment, spawn
        self._process: asyncio.subprocess.Process | None = None
        self._listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        descriptor = os.open(folder, os.O_PATH)  # a socket's path may be no longer than 107 bytes
        self._listener.bind(f"/proc/self/fd/{descriptor}/{shim.SOCKET_NAME}")
        os.close(descriptor)
        self._listener.listen(1024)
        contents = [content for watch in watches for content in watch.contents]
        self._settings = {
            "workspace": str(folder.parent),
            "listener": self._listener.fileno(),
            "preload": [name for watch in watches for name in watch.preload],
            "playbook_folders": [
                str(Path(content.playbook).parent) for content in contents if content.playbook
            ],
            "role_folders": [*(content.role for content in contents if content.role), *map(str, roles_paths)],
        }
        self._tending: asyncio.Task[NoReturn] | None = None

    async def start(self) -> None:
        await self._launch()
        self._tending = self._spawn(self._tend())

    def suspect(self, asked_at: float = math.inf) -> None:
        """A run never began. Runs under way do not need their parent, and go on.

        A parent that came after the run was asked for is not to blame.
        """
        if self._process and self.ready.is_set() and self._ready_at <= asked_at:
            self.ready.clear()
            kill_child(self._process)

    async def stop(self) -> None:
        if self._tending:
            self._tending.cancel()
        self._listener.close()
        if (process := self._process) and process.returncode is None:
            assert process.stdin
            process.stdin.close()
            processes.send(process.pid, signal.SIGCONT)
            try:
                async with asyncio.timeout(_SECONDS_TO_STOP):
                    await process.wait()
            except TimeoutError:
                await asyncio.to_thread(processes.kill_below, process.pid)
                kill_child(process)

    async def _launch(self) -> None:
        self._process = process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", warm_parent.__name__),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            cwd=self.folder,
            env={**self._environment, "ANSIBLE_LOCAL_TEMP": str(self.folder), "TMPDIR": str(self.folder)},
            pass_fds=[self._listener.fileno()],
            start_new_session=True,  # Ctrl-C is for the operator, which ends runs in good order
        )
        assert process.stdin
        assert process.stdout
        process.stdin.write(json.dumps(self._settings).encode() + b"\n")
        said: list[str] = []
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_START):
                async for raw in process.stdout:
                    if (line := raw.decode(errors="replace").strip()).startswith(warm_parent.READY):
                        _report_speedups(json.loads(line.removeprefix(warm_parent.READY)))
                        if said:
                            log.warning("Ansible warned as it started", output="\n".join(said))
                        self._ready_at = time.monotonic()
                        self.ready.set()
                        return
                    said += [line] if line else []
        kill_child(process)
        raise FatalError(f"cannot start Ansible: {said[-1] if said else 'it ended or stuck without a word'}")

    async def _tend(self) -> NoReturn:
        while True:
            assert self._process
            assert self._process.stdout
            async for line in self._process.stdout:
                log.warning("The warm parent printed a line", output=line.decode(errors="replace").rstrip())
            self.ready.clear()
            metrics.warm_restarts.inc()
            log.error("The warm parent has died; starting another", exit_code=await self._process.wait())
            while not self.ready.is_set():
                try:
                    await self._launch()
                except (FatalError, OSError) as error:
                    log.error("Cannot start a warm parent; trying again", error=str(error))
                    await asyncio.sleep(5)
