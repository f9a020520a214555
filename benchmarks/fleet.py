"""Many instances under one operator: from nothing to ready, and over a restart."""

import time
from dataclasses import dataclass

from awx_operator.demo.trial import wait_for
from benchmarks.contender import LONGEST_WAIT
from benchmarks.installation import Installation
from benchmarks.meter import Cost, Meter, Result, repeat
from benchmarks.reconcile import unchanged_reconcile
from kube_sandbox.process import OperatorProcess

# Reading the memory of a tree takes CPU from it, and this work is measured only once.
SAMPLE_SECONDS = 0.2


@dataclass
class Restart:
    """`cost` leaves out the writes to the two instances that are edited."""

    cost: Cost
    runs: int | None
    # From the start of the process, for an edit made while there was none.
    seconds_to_earlier_edit: float
    # From the edit, for one made while the operator goes through the others.
    seconds_to_later_edit: float


@dataclass
class FleetResults:
    size: int
    install: Cost
    unchanged: Result
    restart: Restart


def measure_fleet(site: Installation, size: int, repetitions: int) -> FleetResults:
    names = [f"awx-{number:04}" for number in range(size)]

    def install() -> None:
        for name in names:
            site.create(name, node_port=False)
        site.wait_until_up(operator, interval=max(1, size / 50))  # each look lists them all

    def reconcile(meter: Meter) -> Cost:
        return unchanged_reconcile(meter, site.contender, operator, site.address(names[0]))

    with site.start() as operator:
        site.contender.wait_until_idle(operator)
        meter = Meter(site.sandbox, True, SAMPLE_SECONDS)
        cost = meter.measure(operator, install, lambda: site.settle(operator))
        unchanged = repeat(site.sandbox, repetitions, reconcile)
    # The last two, which an operator that goes by name would come to last.
    return FleetResults(size, cost, unchanged, measure_restart(site, names[-1], names[-2], size))


def measure_restart(site: Installation, edited_earlier: str, edited_later: str, size: int = 2) -> Restart:
    is_served, seconds = site.edit(edited_earlier), list[float]()

    def work() -> None:
        wait_for(operator, "the edit was served", is_served, LONGEST_WAIT)
        seconds.append(time.monotonic() - started)
        seconds.append(seconds_to_serve_an_edit(site, operator, edited_later))
        wait_for(operator, "every instance had had a run", is_swept, LONGEST_WAIT, interval=1)
        site.settle(operator)

    def is_swept() -> bool:
        """The operator looks idle while its cache fills."""
        runs = site.contender.runs(operator)
        return runs is None or runs >= size

    started = time.monotonic()
    with site.start() as operator:
        meter = Meter(site.sandbox, True, SAMPLE_SECONDS, excused=(edited_earlier, edited_later))
        cost = meter.measure(operator, work)
        return Restart(cost, site.contender.runs(operator), *seconds)


def seconds_to_serve_an_edit(site: Installation, operator: OperatorProcess, name: str) -> float:
    started = time.monotonic()
    wait_for(operator, "the edit was served", site.edit(name), LONGEST_WAIT)
    return time.monotonic() - started
