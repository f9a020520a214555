"""The warm parent: a single-threaded program that has imported Ansible and forks each run.

    warm parent ── keeper (one for each run) ── ansible-playbook ── worker ── module

The keeper adopts every orphan of its run, and kills them all when the run, its shim or the
operator's tenure ends.
"""

import gc
import json
import locale
import marshal
import math
import os
import select
import signal
import socket
import sys
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from ansible_operator.plugins.order import KEEPER_FILE, Order
from ansible_operator.process import processes
from ansible_operator.process.tenure import Tenure

# Followed by the speed-ups that are off, with the causes, as JSON.
READY = "warm parent: ready "
_LONGEST_REQUEST = 2**17
_EXIT_BUG = 250
_LONGEST_POLL = 3600

Play = Callable[[list[str], Order, Path], int]


def main() -> None:
    """Standard input gives one line of settings, and ends when the operator does."""
    settings = json.loads(sys.stdin.buffer.readline())
    _use_utf8()
    warnings.filterwarnings("ignore", message="DSA is deprecated")  # Ansible's import, and nothing for a user
    try:
        from ansible_operator.plugins.warm_ansible import WarmAnsible

        ansible = WarmAnsible(settings["preload"], settings["playbook_folders"], settings["role_folders"])
    except Exception as error:
        sys.exit(" ".join(str(error).split()))
    processes.become_subreaper()
    gc.collect()
    gc.freeze()  # or each fork would copy every page when it collects garbage
    os.write(1, f"\n{READY}{json.dumps(ansible.speedups_off)}\n".encode())
    _serve(socket.socket(fileno=settings["listener"]), ansible.play, Tenure(Path(settings["workspace"])))


def _use_utf8() -> None:
    """Ansible refuses to start in any other locale."""
    with suppress(locale.Error):
        locale.setlocale(locale.LC_ALL, "")
        if locale.getencoding().lower().replace("-", "") == "utf8":
            return
    os.environ["LC_ALL"] = "C.UTF-8"


def _child_signals() -> tuple[int, int]:
    """A pipe whose first end becomes readable when a child ends."""
    ends = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(ends[1], warn_on_full_buffer=False)
    return ends


def _forget_child_signals(ends: tuple[int, int]) -> None:
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for end in ends:
        os.close(end)


def _fork(work: Callable[[], int]) -> int:
    if pid := os.fork():
        return pid
    code = _EXIT_BUG
    try:
        code = work()
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(Exception):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(code)  # exit handlers would remove the parent's files


def _serve(listener: socket.socket, play: Play, tenure: Tenure) -> NoReturn:
    listener.setblocking(False)
    signals = _child_signals()
    keepers: set[int] = set()

    def keep(connection: socket.socket) -> int:
        _forget_child_signals(signals)
        listener.close()
        return _keep(connection, play, tenure)

    while 0 not in (ready := _readable([0, signals[0], listener.fileno()])):
        if listener.fileno() in ready:
            with suppress(BlockingIOError), listener.accept()[0] as connection:
                keepers.add(_fork(lambda: keep(connection)))
        if signals[0] in ready:
            os.read(signals[0], 4096)
            ended = processes.reap()[0]
            killed = any(ended[pid] for pid in keepers & ended.keys())
            keepers.difference_update(ended)
            if killed:
                processes.kill_below(os.getpid(), lambda child: child not in keepers)
    _clear_out()
    os._exit(0)


def _keep(connection: socket.socket, play: Play, tenure: Tenure) -> int:
    os.setsid()
    processes.become_subreaper()
    # No prompt is waited for, and the end of the parent's output tells the operator of its death.
    nothing = os.open(os.devnull, os.O_RDWR)
    for number in range(3):
        os.dup2(nothing, number)
    os.close(nothing)
    request, descriptors, _, _ = socket.recv_fds(connection, _LONGEST_REQUEST, 1)
    if not descriptors or not tenure.seconds_left:
        return 0
    arguments, folder = marshal.loads(request)
    try:
        os.chdir(folder)
        order = Order.take(Path(folder))
        Path(KEEPER_FILE).write_text(str(os.getpid()))
    except FileNotFoundError:  # the run was cancelled while it waited
        return 0
    signals = _child_signals()

    def run() -> int:
        _forget_child_signals(signals)
        connection.close()
        os.dup2(descriptors[0], 1)
        os.dup2(descriptors[0], 2)
        os.close(descriptors[0])
        return play(arguments, order, Path(folder))

    playbook = _fork(run)
    os.close(descriptors[0])
    code = None
    while code is None:
        ready = _readable([connection.fileno(), signals[0]], tenure.seconds_left)
        if connection.fileno() in ready or not tenure.seconds_left:
            code = -signal.SIGKILL
        elif ready:
            os.read(signals[0], 4096)
            code = processes.reap()[0].get(playbook)
    _clear_out()
    with suppress(OSError):
        connection.send(bytes([processes.SIGNAL_BASE - code if code < 0 else code]))
    return 0


def _readable(descriptors: list[int], seconds: float = math.inf) -> list[int]:
    waiting = select.poll()
    for descriptor in descriptors:
        waiting.register(descriptor, select.POLLIN)
    return [descriptor for descriptor, _ in waiting.poll(min(seconds, _LONGEST_POLL) * 1000)]


def _clear_out() -> None:
    if processes.reap()[1]:
        processes.kill_below(os.getpid())
        processes.reap()


if __name__ == "__main__":
    main()
