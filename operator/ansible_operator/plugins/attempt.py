"""One attempt at a task: the memory that its worker shares with the supervisor, and how it is stopped."""

import ctypes
import faulthandler
import mmap
import os
import re
import signal
import time
from contextlib import suppress

import psutil

from ansible_operator.process import processes

RUNNING, ANSWERING, ANSWERED = range(3)
# Ignored by default, so it does no harm to a process that cannot print its stack.
_PRINT_STACK = signal.SIGURG
_AWAKE = (psutil.STATUS_RUNNING, psutil.STATUS_SLEEPING)
_FRAMES_SHOWN = 12
_PROCESSES_SHOWN = 8


class Progress(ctypes.Structure):
    _fields_ = (
        ("stage", ctypes.c_int),
        # When the worker last began a loop item or an `until` try, on the monotonic clock.
        ("since", ctypes.c_double),
        # How long it may wait on top of the deadline: from `since`, and summed over the whole task.
        ("wait", ctypes.c_double),
        ("total_wait", ctypes.c_double),
        ("module_signal", ctypes.c_int),
        # Of the last module. They say what kind of failure `no_log` hides.
        ("exit_code", ctypes.c_int),
        ("http_status", ctypes.c_int),
        ("ends_run", ctypes.c_bool),
    )


class Attempt:
    # Set in a worker only.
    current: "Attempt | None" = None

    def __init__(self) -> None:
        self.progress = Progress.from_buffer(mmap.mmap(-1, ctypes.sizeof(Progress)))
        self.progress.since = time.monotonic()
        self._stacks = processes.memory_file()

    def enter(self) -> None:
        """Called in the worker."""
        Attempt.current = self
        processes.become_subreaper()
        faulthandler.register(_PRINT_STACK, self._stacks, all_threads=False)

    def close(self) -> None:
        os.close(self._stacks)

    def whereabouts(self, worker: int) -> str:
        """Each process's state, and the Python stack of the deepest that gives one. It shows no values."""
        lines, awake = [], []
        with suppress(psutil.Error):
            for process in [psutil.Process(worker), *processes.below(worker)][:_PROCESSES_SHOWN]:
                with suppress(psutil.Error):
                    lines.append(processes.describe(process))
                    # Only a fork of this process prints its stack.
                    if process.status() in _AWAKE and process.name() == psutil.Process().name():
                        awake.append(process.pid)
        for pid in reversed(awake):
            if frames := self._stack_of(pid):
                return "\n".join([*lines, f"Python stack of process {pid}, innermost first:", *frames])
        return "\n".join(lines)

    def _stack_of(self, pid: int) -> list[str]:
        processes.send(pid, _PRINT_STACK)
        size = 0
        for _ in range(25):
            time.sleep(0.02)
            before, size = size, os.fstat(self._stacks).st_size
            if size and size == before:
                break
        text = os.pread(self._stacks, size, 0).decode(errors="replace")
        return re.findall(r"^  File .*", text, re.MULTILINE)[:_FRAMES_SHOWN]
