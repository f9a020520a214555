"""Finding, describing and killing process trees, from /proc."""

import ctypes
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_PR_SET_CHILD_SUBREAPER = 36
_MFD_CLOEXEC = 1
_libc = ctypes.CDLL(None, use_errno=True)
# A shell, and the keeper, report death by signal N as this plus N.
SIGNAL_BASE = 128
# A process in uninterruptible sleep cannot be killed. It dies when it wakes.
_SECONDS_TO_DIE = 5
_STATES = {"R": "running", "S": "sleeping", "D": "in uninterruptible sleep", "T": "stopped", "t": "traced"}


class Process(NamedTuple):
    pid: int
    parent: int
    name: str
    state: str
    start_tick: int

    @property
    def birth(self) -> tuple[int, int]:
        """Orders processes by age."""
        return self.start_tick, self.pid

    def __str__(self) -> str:
        """Never the arguments: they may hold secrets."""
        waits_in = ""
        with suppress(OSError):
            waits_in = Path(f"/proc/{self.pid}/wchan").read_text().strip("0")
        state = _STATES.get(self.state, self.state) + (
            f" in {waits_in}" if waits_in and self.state in "SD" else ""
        )
        return f"process {self.pid} ({self.name}) is {state}"


def become_subreaper() -> None:
    """Orphans below this process become its children, so none escapes by daemonising."""
    _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def memory_file() -> int:
    """Some builds of Python lack `os.memfd_create`."""
    if (descriptor := int(_libc.memfd_create(b"ansible-operator", _MFD_CLOEXEC))) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def find(pid: int) -> Process | None:
    try:
        head, _, tail = Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")
        fields = tail.split()
        return Process(pid, int(fields[1]), head.partition("(")[2], fields[0], int(fields[19]))
    except (OSError, IndexError):
        return None


def below(root: int, chosen: Callable[[Process], bool] = lambda _: True) -> list[Process]:
    """The chosen children of `root` and all their descendants that are alive, parents first."""
    children: dict[int, list[Process]] = {}
    for name in os.listdir("/proc"):  # noqa: PTH208
        if name.isdigit() and (process := find(int(name))):
            children.setdefault(process.parent, []).append(process)
    tree = list(filter(chosen, children.pop(root, [])))
    for process in tree:
        tree += children.pop(process.pid, [])
    return [process for process in tree if process.state != "Z"]


def send(pid: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.kill(pid, number)


def kill_below(root: int, chosen: Callable[[Process], bool] = lambda _: True) -> None:
    """`root` must be a subreaper: it adopts whatever is forked between looking and killing."""
    deadline = time.monotonic() + _SECONDS_TO_DIE
    while (tree := below(root, chosen)) and time.monotonic() < deadline:
        for process in tree:
            send(process.pid, signal.SIGKILL)
        time.sleep(0.005)


def reap() -> tuple[dict[int, int], bool]:
    """The exit code of each child that has ended, and whether others remain."""
    codes = {}
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            codes[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        return codes, False
    return codes, True


def signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"
