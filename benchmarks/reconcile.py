"""One reconcile of a resource that needs nothing."""

from benchmarks.contender import Address, Contender
from benchmarks.meter import Cost, Meter
from kube_sandbox.process import OperatorProcess


def unchanged_reconcile(
    meter: Meter, contender: Contender, operator: OperatorProcess, resource: Address
) -> Cost:
    mark, seconds_after_the_end = len(operator.logs), 0.0

    def work() -> None:
        nonlocal seconds_after_the_end
        seconds_after_the_end = contender.run_unchanged(meter.sandbox, operator, resource)

    cost = meter.measure(operator, work, lambda: contender.wait_until_idle(operator))
    contender.check_unchanged(operator, mark)
    cost.wall_seconds -= seconds_after_the_end
    return cost
