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

import ansible.plugins.action
from ansible.plugins.connection.local import Connection
from ansible.plugins.shell import ShellBase

from ansible_operator.plugins import processes
from ansible_operator.plugins.attempt import Attempt
from ansible_operator.plugins.internals.module_side import ModuleSide, PayloadDiffers
from ansible_operator.plugins.internals.seams import around
from ansible_operator.plugins.processes import SIGNAL_BASE

_READ_AT_START = re.compile(r"PYTHON|LD_|LC_|LANG|TZ$|HOME$|OPENSSL|GLIBC|MALLOC|_?ANSIBLE")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL | re.ASCII)
_KUBECONFIG_VARIABLES = ("KUBECONFIG", "K8S_AUTH_KUBECONFIG")
_DECLINED = b"\0the payload differs from what is preloaded"


def install(module_side: ModuleSide) -> None:
    @around(Connection, "exec_command")
    def run_module(
        original: Any, connection: Any, cmd: str, in_data: bytes | None = None, sudoable: bool = True
    ) -> tuple[int, bytes, bytes]:
        is_payload = b"_ansiballz_main(" in (in_data or b"")
        outcome = None
        if in_data and is_payload and (environment := forkable_environment(cmd)) is not None:
            outcome = _run_forked(module_side, in_data, environment, connection.cwd)
        code, out, err = outcome or original(connection, cmd, in_data=in_data, sudoable=sudoable)
        if (is_payload or "/AnsiballZ_" in cmd) and not out.rstrip().endswith(b"}"):
            _report_a_kill(code if outcome or code <= SIGNAL_BASE else SIGNAL_BASE - code)
        return code, out, err

    @around(ShellBase, "env_prefix")
    def keep_one_kubeconfig(original: Any, shell: Any, **environment: Any) -> Any:
        """The run sets both, and tools differ in which they prefer. A task that sets either means both."""
        named = [environment[name] for name in _KUBECONFIG_VARIABLES if name in environment]
        return original(
            shell, **(dict.fromkeys(_KUBECONFIG_VARIABLES, named[0]) if named else {}) | environment
        )

    @around(ansible.plugins.action, "discover_interpreter")
    def use_own_interpreter(original: Any, *args: Any, **kwargs: Any) -> Any:
        action = args[0] if args else kwargs["action"]
        return sys.executable if action._connection.transport == "local" else original(*args, **kwargs)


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


def _report_a_kill(code: int) -> None:
    """End the worker with a note, so that the supervisor retries the task."""
    if -signal.NSIG < code < 0 and Attempt.current:
        Attempt.current.progress.module_signal = -code
        os._exit(1)


def _run_forked(
    module_side: ModuleSide, payload: bytes, environment: dict[str, str], cwd: str | bytes | None
) -> tuple[int, bytes, bytes] | None:
    with os.fdopen(processes.memory_file(), "rb") as out, os.fdopen(processes.memory_file(), "rb") as err:
        if (pid := os.fork()) == 0:
            _be_the_module(module_side, payload, environment, cwd, out.fileno(), err.fileno())
        try:
            code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        except BaseException:  # the task's own `timeout`
            processes.kill_below(os.getpid())
            processes.reap()
            raise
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


def follow_kubeconfig_variable() -> None:
    """The Kubernetes client reads KUBECONFIG once, when it is imported."""
    for name in ("kubernetes.config", "kubernetes.config.kube_config"):
        if module := sys.modules.get(name):
            vars(module)["KUBE_CONFIG_DEFAULT_LOCATION"] = os.environ.get("KUBECONFIG", "~/.kube/config")
