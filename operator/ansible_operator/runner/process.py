"""ansible-runner in a thread, with its events and its end handed to the event loop."""

import asyncio
import os
import shlex
import signal
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pexpect
from ansible_runner import Runner, RunnerConfig
from ptyprocess import PtyProcess

from ansible_operator.kube.objects import Obj
from ansible_operator.plugins.order import KEEPER_FILE
from ansible_operator.plugins.seams import around
from ansible_operator.process import processes

# How often ansible-runner looks at its cancel callback. Events come at once whatever this is.
_SECONDS_BETWEEN_LOOKS = 0.25
_SECONDS_TO_DIE = 2


@around(pexpect.spawn, "_spawnpty")
def _without_a_fork(_: Any, __: Any, command: list[bytes], *, env: Any, cwd: str, **___: Any) -> Any:
    """pexpect would copy the operator's process, at a cost that grows with the fleet."""
    ours, theirs = os.openpty()
    streams: Any = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    try:
        child = subprocess.Popen(command, env=env, cwd=cwd, start_new_session=True, **streams)
    except OSError:
        os.close(ours)
        raise
    finally:
        os.close(theirs)
    child.returncode = 0  # so that it is left for pexpect to reap
    terminal = PtyProcess(child.pid, ours)
    terminal.delayafterclose = 0
    return terminal


class PlaybookProcess:
    def __init__(
        self,
        *,
        shim: list[str],
        folder: Path,
        playbook: str,
        inventory: str,
        verbosity: int,
        arguments: list[str],
        on_event: Callable[[Obj], None],
    ) -> None:
        self._folder, self._on_event = folder, on_event
        self._loop = asyncio.get_running_loop()
        self._cancelled = threading.Event()
        # The exit code of ansible-playbook.
        self.ended: asyncio.Future[int] = self._loop.create_future()
        config = RunnerConfig(
            private_data_dir=str(folder),
            playbook=playbook,
            inventory=inventory,
            verbosity=verbosity,
            cmdline=shlex.join(arguments),
            fact_cache_type="memory",
        )
        config.prepare()
        config.command[:1] = shim
        config.env = {}  # ansible-runner writes it to disk, and the shim needs none
        config.pexpect_timeout = _SECONDS_BETWEEN_LOOKS
        config.suppress_output_file = config.suppress_ansible_output = True
        runner = Runner(config, cancel_callback=self._cancelled.is_set, event_handler=self._hand_over)
        threading.Thread(target=self._run, args=(runner,), name="run", daemon=True).start()

    async def kill(self) -> None:
        """Returns when nothing of the run is left, so that the next run cannot overlap it."""
        self._cancelled.set()
        await asyncio.to_thread(self._kill_tree)
        await asyncio.wait([self.ended], timeout=_SECONDS_TO_DIE)

    def _kill_tree(self) -> None:
        """The keeper would do this when the shim dies, unless it is stopped itself."""
        with suppress(OSError, ValueError):
            keeper = int((self._folder / KEEPER_FILE).read_text())
            if Path(f"/proc/{keeper}/cwd").samefile(self._folder):  # and not a later process with its number
                processes.kill_below(keeper)
                processes.send(keeper, signal.SIGCONT)

    def _hand_over(self, event: Obj) -> bool:
        self._call(self._on_event, event)
        return False  # or ansible-runner would store it

    def _run(self, runner: Any) -> None:
        try:
            code = runner.run()[1]
        except Exception as error:
            self._call(
                self.ended.set_exception, OSError(f"ansible-runner failed: {str(error).splitlines()[:1]}")
            )
        else:
            self._call(
                self.ended.set_result, processes.SIGNAL_BASE + signal.SIGKILL if code is None else code
            )

    def _call(self, function: Callable[[Any], None], argument: Any) -> None:
        with suppress(RuntimeError):  # the operator is exiting
            self._loop.call_soon_threadsafe(function, argument)
