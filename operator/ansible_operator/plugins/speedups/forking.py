"""Runs a module in a fork of its worker, where the Kubernetes client is already imported.

Whatever a fork could get wrong goes the plain way instead: another interpreter, `become`, `async`,
a variable that Python reads at start, or a file that differs from the one that was preloaded.
"""

import atexit
import gc
import os
import re
import shlex
import signal
import sys
import tempfile
import threading
import traceback
import types
from typing import Any, NoReturn

from ansible.plugins.connection.local import Connection

from ansible_operator.plugins.seams import around
from ansible_operator.plugins.speedups.module_side import ModuleSide, PayloadDiffers
from ansible_operator.plugins.supervision.module_hooks import follow_kubeconfig_variable, is_payload
from ansible_operator.process import processes

_READ_AT_START = re.compile(r"PYTHON|LD_|LC_|LANG|TZ$|HOME$|OPENSSL|GLIBC|MALLOC|_?ANSIBLE")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL | re.ASCII)
_DECLINED = b"\0the payload differs from what is preloaded"


def install(module_side: ModuleSide) -> None:
    @around(Connection, "exec_command")
    def run_module(
        original: Any, connection: Any, cmd: str, in_data: bytes | None = None, sudoable: bool = True
    ) -> tuple[int, bytes, bytes]:
        outcome = None
        if in_data and is_payload(in_data) and (environment := forkable_environment(cmd)) is not None:
            outcome = _run_forked(module_side, in_data, environment, connection.cwd)
        return outcome or tuple(original(connection, cmd, in_data=in_data, sudoable=sudoable))


def forkable_environment(command: str) -> dict[str, str] | None:
    """The task's `environment`, if the command does nothing but start this interpreter in it."""
    try:
        shell, option, script = shlex.split(command)
        words = shlex.split(script.removesuffix(" && sleep 0"))
    except ValueError:
        return None
    if (shell, option, words[-1:]) != ("/bin/sh", "-c", [sys.executable]):
        return None
    matches = [_ASSIGNMENT.fullmatch(word) for word in words[:-1]]
    if not all(match and not _READ_AT_START.match(match[1]) for match in matches):
        return None
    return {match[1]: match[2] for match in matches if match}


def _run_forked(
    module_side: ModuleSide, payload: bytes, environment: dict[str, str], cwd: str | bytes | None
) -> tuple[int, bytes, bytes] | None:
    with os.fdopen(processes.memory_file(), "rb") as out, os.fdopen(processes.memory_file(), "rb") as err:
        if (pid := os.fork()) == 0:
            _be_the_module(module_side, payload, environment, cwd, out.fileno(), err.fileno())
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        out.seek(0)
        err.seek(0)
        errors = err.read()
        return None if errors == _DECLINED else (code, out.read(), errors)


def _be_the_module(
    module_side: ModuleSide,
    payload: bytes,
    environment: dict[str, str],
    cwd: str | bytes | None,
    out: int,
    err: int,
) -> NoReturn:
    code: Any = 1
    try:
        _look_newly_started(environment, cwd, out, err)
        module_side.take_over()
        sys.modules["__main__"] = types.ModuleType("__main__")
        module_side.run(payload)
        code = 0
    except PayloadDiffers:
        os.write(err, _DECLINED)
    except SystemExit as stop:
        code = stop.code or 0
        if not isinstance(code, int):
            print(code, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            threading._shutdown()  # type: ignore[attr-defined]
            atexit._run_exitfuncs()
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(code if isinstance(code, int) else 1)


def _look_newly_started(environment: dict[str, str], cwd: str | bytes | None, out: int, err: int) -> None:
    for number, descriptor in enumerate((os.open(os.devnull, os.O_RDONLY), out, err)):
        os.dup2(descriptor, number)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", closefd=False, errors="backslashreplace")  # noqa: SIM115
    sys.argv = [""]
    for number in (signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    atexit._clear()
    gc.freeze()
    if cwd:
        os.chdir(cwd)
    os.environ.update(environment, PWD=os.getcwd())  # noqa: PTH109
    tempfile.tempdir = None
    follow_kubeconfig_variable()
