"""One reconcile of a resource that needs nothing."""

from awx_operator.demo.trial import reconcile_request, wait_until_idle
from benchmarks.meter import Cost, Meter
from kube_sandbox import SandboxError
from kube_sandbox.process import OperatorProcess

Address = tuple[str, str, str, str]  # API version, kind, name, namespace


def unchanged_reconcile(meter: Meter, operator: OperatorProcess, resource: Address) -> Cost:
    mark = len(operator.logs)

    def work() -> None:
        meter.sandbox.client.patch(*resource, reconcile_request())
        operator.wait_for_log("Run finished", mark, timeout=300)

    cost = meter.measure(operator, work, lambda: wait_until_idle(operator))
    outcomes = [run["outcome"] for run in operator.find_logs("Run finished", mark)]
    if outcomes != ["succeeded"] or operator.find_logs("[playbook task end]", mark, result="changed"):
        raise SandboxError(
            f"Expected one good run that changes nothing, not {outcomes}:\n{operator.tail(20)}"
        )
    return cost


def tasks_of_last_run(operator: OperatorProcess) -> int:
    job = operator.find_logs("Run finished")[-1]["job"]
    return len(operator.find_logs("[playbook task end]", job=job))
