"""Around a module: notice its being killed, and keep it on this interpreter and the run's cluster."""

import os
import signal
import sys
from typing import Any

import ansible.plugins.action
from ansible.plugins.connection.local import Connection
from ansible.plugins.shell import ShellBase

from ansible_operator.plugins.attempt import Attempt
from ansible_operator.plugins.seams import around
from ansible_operator.process.processes import SIGNAL_BASE, kill_below, reap

_KUBECONFIG_VARIABLES = ("KUBECONFIG", "K8S_AUTH_KUBECONFIG")


def is_payload(data: bytes | None) -> bool:
    return b"_ansiballz_main(" in (data or b"")


def install() -> None:
    @around(Connection, "exec_command")
    def notice_a_kill(
        original: Any, connection: Any, cmd: str, in_data: bytes | None = None, sudoable: bool = True
    ) -> tuple[int, bytes, bytes]:
        try:
            code, out, err = original(connection, cmd, in_data=in_data, sudoable=sudoable)
        except BaseException:  # at the task's own `timeout`, Ansible would leave the module running
            if Attempt.current:
                kill_below(os.getpid())
                reap()
            raise
        if (is_payload(in_data) or "/AnsiballZ_" in cmd) and not out.rstrip().endswith(b"}"):
            _report_a_kill(code if code <= SIGNAL_BASE else SIGNAL_BASE - code)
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


def _report_a_kill(code: int) -> None:
    """End the worker with a note, so that the supervisor retries the task."""
    if -signal.NSIG < code < 0 and Attempt.current:
        Attempt.current.progress.module_signal = -code
        os._exit(1)


def follow_kubeconfig_variable() -> None:
    """The Kubernetes client reads KUBECONFIG once, when it is imported."""
    for name in ("kubernetes.config", "kubernetes.config.kube_config"):
        if module := sys.modules.get(name):
            vars(module)["KUBE_CONFIG_DEFAULT_LOCATION"] = os.environ.get("KUBECONFIG", "~/.kube/config")
