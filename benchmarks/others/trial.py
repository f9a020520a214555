"""Installs an operator three times, compares what each time leaves, and measures an unchanged reconcile."""

import sys
import time
from dataclasses import dataclass
from pathlib import Path

from ansible_operator.plugins.order import SPEEDUPS_OFF
from awx_operator.demo.trial import reconcile_request, wait_for, wait_until_idle
from benchmarks.meter import Cost, Meter, Result, repeat
from benchmarks.others.by_hand import METRICS_PORT, ByHand, accepting_metrics
from benchmarks.others.outcome import Outcome, differences, outcome_in
from benchmarks.others.subject import Site, Subject, installed
from kube_sandbox import SandboxError
from kube_sandbox.process import OperatorProcess

_PATIENCE, _QUIET_SECONDS, _MOST_ROUNDS = 1800, 3, 5


@dataclass
class OperatorResults:
    name: str
    tasks: int
    objects: int
    runs_until_quiet: int
    runtime: Result
    plain: Cost
    # From what plain Ansible leaves, with the speed-ups on and off.
    differences: list[str]
    left_after_deletion: list[str]


def measure_operator(folder: Path, repetitions: int) -> OperatorResults:
    subject = Subject.read(folder)
    with installed(subject) as site, start(site) as operator:
        before = outcome_in(site.sandbox)
        fast = _settled(site, operator, before)
        runs = len(operator.find_logs("Run finished", name=site.address[2])) - 1  # one was asked for
        runtime = repeat(site.sandbox, repetitions, lambda meter: _unchanged(meter, site, operator))
        job = operator.find_logs("Run finished", name=site.address[2])[-1]["job"]
        tasks = len(operator.find_logs("[playbook task end]", job=job))
        left = _left_after_deletion(site, operator, before)
    with installed(subject) as site, start(site, **{SPEEDUPS_OFF: "all"}) as operator:
        slow = _settled(site, operator, outcome_in(site.sandbox))
    with installed(subject) as site, accepting_metrics():
        expected, plain = _by_hand(site)
    found = [
        f"speed-ups {state}: {difference}"
        for state, outcome in (("on", fast), ("off", slow))
        for difference in differences(outcome, expected, subject.settings.varies)
    ]
    return OperatorResults(subject.folder.name, tasks, len(fast), runs, runtime, plain, found, left)


def start(site: Site, **environment: str) -> OperatorProcess:
    flags = [*site.flags, "--zap-log-level=debug", f"--metrics-api-port={METRICS_PORT}"]
    return OperatorProcess(
        [sys.executable, "-m", "ansible_operator", "run", *flags],
        kubeconfig=site.kubeconfig,
        env=site.environment | environment,
        cwd=site.subject.folder,
    )


def _settled(site: Site, operator: OperatorProcess, before: Outcome) -> Outcome:
    operator.wait_until_ready()
    site.sandbox.client.create(site.resource)
    operator.wait_for_log("Run finished", timeout=_PATIENCE, name=site.address[2])
    _wait_until_quiet(operator)
    # Under plain Ansible the last run is one that changes nothing, so it is here too.
    _unchanged(Meter(site.sandbox, samples_memory=False), site, operator)
    return _added(site, before)


def _wait_until_quiet(operator: OperatorProcess) -> None:
    _check_runs(operator)
    wait_until_idle(operator, _QUIET_SECONDS, _PATIENCE)
    _check_runs(operator)


def _check_runs(operator: OperatorProcess) -> None:
    if operator.find_logs("Run finished", outcome="failed"):
        errors = [log for log in operator.logs if log["level"] == "error"]
        raise SandboxError(f"A run failed: {errors[-1] if errors else operator.tail(10)}")


def _unchanged(meter: Meter, site: Site, operator: OperatorProcess) -> Cost:
    mark = len(operator.logs)

    def work() -> None:
        site.sandbox.client.patch(*site.address, reconcile_request())
        operator.wait_for_log("Run finished", mark, timeout=_PATIENCE, name=site.address[2])

    cost = meter.measure(operator, work)
    _wait_until_quiet(operator)
    return cost


def _left_after_deletion(site: Site, operator: OperatorProcess, before: Outcome) -> list[str]:
    cluster = site.sandbox.client
    cluster.delete(*site.address)
    wait_for(operator, "the resource was gone", lambda: not cluster.get(*site.address), _PATIENCE, 0.5)
    time.sleep(_QUIET_SECONDS)  # for the garbage collector
    _wait_until_quiet(operator)
    return sorted(_added(site, before))


def _by_hand(site: Site) -> tuple[Outcome, Cost]:
    runtime = ByHand(site)
    runtime.reconcile_the_rest()
    before, last = outcome_in(site.sandbox), None
    site.sandbox.client.create(site.resource)
    for _ in range(_MOST_ROUNDS):
        cost = Meter(site.sandbox, samples_memory=False).measure(runtime.ansible, runtime.reconcile_resource)
        runtime.reconcile_the_rest()
        earlier, last = last, _added(site, before)
        if earlier is not None and not differences(earlier, last, site.subject.settings.varies):
            return last, cost
    raise SandboxError(f"Under plain Ansible, {_MOST_ROUNDS} runs in a row have each changed something")


def _added(site: Site, before: Outcome) -> Outcome:
    return {name: fields for name, fields in outcome_in(site.sandbox).items() if before.get(name) != fields}
