"""Runs in the operator's pod: sends SIGSTOP to the process that executes a task, and prints its pid."""

import sys
import time
from contextlib import suppress

import psutil

# warm parent, keeper, ansible-playbook
ANCESTORS = 3


def is_fork(process):
    return any("runner.warm" in word for word in process.cmdline())


def stop_one():
    for process in psutil.process_iter():
        with suppress(psutil.NoSuchProcess):
            if is_fork(process) and sum(map(is_fork, process.parents())) >= ANCESTORS:
                process.suspend()
                time.sleep(3)
                # A worker that had already handed in its result holds up nothing, and goes with its run.
                if process.status() == psutil.STATUS_STOPPED:
                    return process.pid
    return None


deadline = time.monotonic() + 120
while not (pid := stop_one()):
    if time.monotonic() > deadline:
        sys.exit("no task ran")
    time.sleep(0.01)
print(pid)
