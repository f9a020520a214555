"""The operator's processes: which is which, how to stop one, and which have lost their parent."""

import os
import time
from contextlib import suppress

import psutil

_FORKS = ("warm-parent", "keeper", "playbook", "worker")
_GONE = (psutil.NoSuchProcess, psutil.AccessDenied)


def by_role(operator):
    """Pairs of role and process, for everything below the operator, oldest first."""
    depths, found = {operator.pid: -1}, []
    for process in operator.descendants():  # parents come before their children
        with suppress(*_GONE, KeyError):
            depth = depths[process.pid] = depths[process.ppid()] + 1
            if depth == 0 and not any("warm_parent" in word for word in process.cmdline()):
                found.append(("shim" if "-IS" in process.cmdline() else "other", process))
            else:
                found.append((_FORKS[depth] if depth < len(_FORKS) else "module", process))
    return sorted(found, key=lambda pair: pair[1].pid)


def depth_below(process):
    try:
        return max((1 + depth_below(child) for child in process.children()), default=0)
    except _GONE:
        return 0


def state_of(process):
    try:
        return process.status() if process.is_running() else psutil.STATUS_DEAD
    except _GONE:
        return psutil.STATUS_DEAD


def is_alive(process):
    return state_of(process) not in (psutil.STATUS_DEAD, psutil.STATUS_ZOMBIE)


def is_stopped(process):
    return state_of(process) == psutil.STATUS_STOPPED


def freeze(process):
    """Whether it was alive to be stopped."""
    with suppress(*_GONE):
        process.suspend()
    deadline = time.monotonic() + 1
    while is_alive(process) and not is_stopped(process) and time.monotonic() < deadline:
        time.sleep(0.002)
    return is_stopped(process)


def kill(process):
    with suppress(*_GONE):
        process.kill()


def thaw(process):
    with suppress(*_GONE):
        process.resume()


def orphans(folder, operator_pid):
    """What the harness, a subreaper, has adopted from operators whose TMPDIR is `folder`."""
    found = []
    for child in psutil.Process().children():
        with suppress(*_GONE):
            marks = [*child.cmdline(), child.environ().get("TMPDIR", "")]
            if child.pid != operator_pid and any(mark.startswith(str(folder)) for mark in marks):
                found += [child, *child.children(recursive=True)]
    return found


def reap_adopted(operator_pid):
    """Only while no other thread waits for a child, whose exit code this would take."""
    for child in psutil.Process().children():
        if child.pid != operator_pid and state_of(child) == psutil.STATUS_ZOMBIE:
            with suppress(ChildProcessError):
                os.waitpid(child.pid, os.WNOHANG)
