"""Finding, describing and killing process trees."""

import ctypes
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_MFD_CLOEXEC = 1
_libc = ctypes.CDLL(None, use_errno=True)
# A shell, and the keeper, report death by signal N as this plus N.
SIGNAL_BASE = 128
# A process in uninterruptible sleep cannot be killed. It dies when it wakes.
_SECONDS_TO_DIE = 5


def become_subreaper() -> None:
    """Orphans below this process become its children, so none escapes by daemonising."""
    _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def memory_file() -> int:
    """Some builds of Python lack `os.memfd_create`."""
    if (descriptor := int(_libc.memfd_create(b"ansible-operator", _MFD_CLOEXEC))) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def tick() -> float:
    """The present, as `birth` counts it."""
    return int(time.clock_gettime(time.CLOCK_BOOTTIME) * 100) / 100


def birth(pid: int) -> tuple[float, int]:
    """Orders processes by age, whatever is done to the clock. One that is gone counts as the oldest."""
    with suppress(psutil.Error):
        return round(psutil.Process(pid).create_time() - psutil.boot_time(), 2), pid
    return 0, 0


def describe(process: psutil.Process) -> str:
    """Never the arguments: they may hold secrets."""
    state, waits_in = process.status(), ""
    if state in (psutil.STATUS_SLEEPING, psutil.STATUS_DISK_SLEEP):
        with suppress(OSError):
            waits_in = Path(f"/proc/{process.pid}/wchan").read_text().strip("0")
    return f"process {process.pid} ({process.name()}) is {state}" + (f" in {waits_in}" if waits_in else "")


def below(root: int, chosen: Callable[[int], bool] = lambda _: True) -> list[psutil.Process]:
    """The chosen children of `root` and all their descendants that are alive, parents first."""
    tree: dict[int, psutil.Process] = {}
    with suppress(psutil.Error):
        for process in psutil.Process(root).children(recursive=True):
            with suppress(psutil.Error):
                belongs = (parent := process.ppid()) in tree or (parent == root and chosen(process.pid))
                if belongs and process.status() != psutil.STATUS_ZOMBIE:
                    tree[process.pid] = process
    return list(tree.values())


def send(pid: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.kill(pid, number)


def kill_below(root: int, chosen: Callable[[int], bool] = lambda _: True) -> None:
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
