"""The operator that is measured: this one, or a peer of which only what the cluster shows is known."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

from awx_operator.demo import trial
from kube_sandbox import Sandbox, SandboxError
from kube_sandbox.client import Object
from kube_sandbox.process import OperatorProcess

Address = tuple[str, str, str, str]  # API version, kind, name, namespace
LONGEST_WAIT = 4 * 3600
# A peer is idle when it uses less than this share of a core for so many seconds.
_IDLE_SHARE, _IDLE_SECONDS = 0.03, 2


def is_up_to_date(resource: Object | None) -> bool:
    """By the condition that the Go runtime sets too."""
    conditions = (resource or {}).get("status", {}).get("conditions", [])
    return any((c["type"], c["status"]) == ("Successful", "True") for c in conditions)


class Contender:
    """This operator. Its log says exactly when runs begin and end."""

    def start(
        self, kubeconfig: Path, namespace: str, *flags: str, content: Path | None = None
    ) -> OperatorProcess:
        """Without `content`, the folder of a watches.yaml, it is to serve AWX."""
        program = "ansible_operator" if content else "awx_operator"
        # Below debug level, a run that changes nothing is not logged.
        command = [sys.executable, "-m", program, "run", "--zap-log-level=debug", *flags]
        return OperatorProcess(
            command, kubeconfig=kubeconfig, env={"WATCH_NAMESPACE": namespace}, cwd=content
        )

    def wait_until_idle(self, operator: OperatorProcess) -> None:
        operator.wait_until_ready()
        trial.wait_until_idle(operator, timeout=LONGEST_WAIT)

    def run_unchanged(self, sandbox: Sandbox, operator: OperatorProcess, resource: Address) -> float:
        """Returns when the run has ended, with the seconds that it took to be sure of that."""
        mark = len(operator.logs)
        sandbox.client.patch(*resource, trial.reconcile_request())
        operator.wait_for_log("Run finished", mark, timeout=300)
        return 0

    def check_unchanged(self, operator: OperatorProcess, since: int) -> None:
        outcomes = [run["outcome"] for run in operator.find_logs("Run finished", since)]
        if outcomes != ["succeeded"] or operator.find_logs("[playbook task end]", since, result="changed"):
            raise SandboxError(
                f"Expected one good run that changes nothing, not {outcomes}:\n{operator.tail(20)}"
            )

    def runs(self, operator: OperatorProcess, since: int = 0) -> int | None:
        return len(operator.find_logs("Run started", since))

    def tasks_of_last_run(self, operator: OperatorProcess) -> int | None:
        job = operator.find_logs("Run finished")[-1]["job"]
        return len(operator.find_logs("[playbook task end]", job=job))


class Peer(Contender):
    def __init__(self, command: Sequence[str]) -> None:
        self._command = command

    def start(
        self, kubeconfig: Path, namespace: str, *flags: str, content: Path | None = None
    ) -> OperatorProcess:
        env = {"WATCH_NAMESPACE": namespace}
        return OperatorProcess(
            [*self._command, *flags], kubeconfig=kubeconfig, env=env, cwd=content, bare=True
        )

    def wait_until_idle(self, operator: OperatorProcess) -> None:
        self._seconds_idle(operator)

    def run_unchanged(self, sandbox: Sandbox, operator: OperatorProcess, resource: Address) -> float:
        """A new generation starts a run in any operator, and this field shapes no object."""
        spec = (sandbox.client.get(*resource) or {}).get("spec", {})
        sandbox.client.patch(*resource, {"spec": {"no_log": not spec.get("no_log", True)}})
        seconds = self._seconds_idle(operator)
        if not is_up_to_date(sandbox.client.get(*resource)):
            raise SandboxError(f"The peer's run did not succeed:\n{operator.tail(20)}")
        return seconds

    def check_unchanged(self, operator: OperatorProcess, since: int) -> None:
        """Its writes are in the table."""

    def runs(self, operator: OperatorProcess, since: int = 0) -> None:
        return None

    def tasks_of_last_run(self, operator: OperatorProcess) -> None:
        return None

    @staticmethod
    def _seconds_idle(operator: OperatorProcess) -> float:
        busy_at, cpu = time.monotonic(), operator.cpu_seconds()

        def is_idle() -> bool:
            nonlocal busy_at, cpu
            if (used := operator.cpu_seconds()) - cpu > _IDLE_SHARE * _IDLE_SECONDS:
                busy_at, cpu = time.monotonic(), used
            return time.monotonic() - busy_at >= _IDLE_SECONDS

        trial.wait_for(operator, "it was idle", is_idle, LONGEST_WAIT, interval=0.1)
        return time.monotonic() - busy_at
