"""A scratch folder and child processes that cannot outlive this process, even if it gets SIGKILL.

The children join the process group of a tiny watcher (this file, run as a script). The watcher waits
for its standard input to close, which the kernel does however the owner ends.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO


class Keeper:
    def __init__(self, prefix: str) -> None:
        self.directory = Path(tempfile.mkdtemp(prefix=prefix))
        self._children: list[subprocess.Popen[bytes]] = []
        self._watcher = subprocess.Popen(
            [sys.executable, "-I", "-S", __file__, self.directory], stdin=subprocess.PIPE, process_group=0
        )

    def spawn(
        self,
        command: Sequence[str | Path],
        *,
        stdout: IO[bytes] | int,
        stderr: IO[bytes] | int,
        env: Mapping[str, str] | None = None,
        cwd: str | Path | None = None,
    ) -> subprocess.Popen[bytes]:
        child = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            env=env,
            cwd=cwd,
            process_group=self._watcher.pid,
        )
        self._children.append(child)
        return child

    def close(self) -> None:
        for child in self._children:
            child.kill()
            child.wait()
        shutil.rmtree(self.directory, ignore_errors=True)
        if self._watcher.returncode is None:
            os.killpg(self._watcher.pid, signal.SIGKILL)
            self._watcher.communicate()


def _watch(directory: str) -> None:
    # The kernel sends SIGHUP to an orphaned group that has a stopped member.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    sys.stdin.buffer.read()
    group = os.getpid()
    if os.fork():  # a group's leader cannot leave it, but its child can
        os.wait()
        return
    os.setsid()
    os.killpg(group, signal.SIGKILL)
    for _ in range(50):  # a dying server may still add a file
        time.sleep(0.1)
        shutil.rmtree(directory, ignore_errors=True)
        if not Path(directory).exists():
            return


if __name__ == "__main__":
    _watch(sys.argv[1])
