"""One AWX, under the operator's own service account and Role."""

import itertools
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from awx_operator.demo.trial import wait_for
from benchmarks.contender import LONGEST_WAIT
from benchmarks.installation import Installation
from benchmarks.meter import Cost, Meter, Result, repeat
from benchmarks.reconcile import unchanged_reconcile
from kube_sandbox.client import Object
from kube_sandbox.process import OperatorProcess


@dataclass
class Idle:
    seconds: float
    runs: int | None
    cost: Cost


@dataclass
class AwxResults:
    first_install: Result
    unchanged: Result
    unchanged_tasks: int | None
    deleted_service: Result
    edited_deployment: Result
    idle: Idle


class Instance:
    def __init__(self, site: Installation, operator: OperatorProcess, name: str) -> None:
        self._site, self.operator, self._name = site, operator, name
        self.address = site.address(name)

    def install(self, meter: Meter) -> Cost:
        def work() -> None:
            self._site.create(self._name)
            self._site.wait_until_up(self.operator)

        return meter.measure(self.operator, work, self._settle)

    def reconcile(self, meter: Meter) -> Cost:
        return unchanged_reconcile(meter, self._site.contender, self.operator, self.address)

    def repair_service(self, meter: Meter) -> Cost:
        def work() -> None:
            self._site.cluster.delete("v1", "Service", f"{self._name}-service", self._site.namespace)
            wait_for(self.operator, "the Service was back", self.service, LONGEST_WAIT)

        return meter.measure(self.operator, work, self._settle)

    def repair_deployment(self, meter: Meter) -> Cost:
        web = ("apps/v1", "Deployment", f"{self._name}-web")
        edit = {"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "edited-by-hand"}

        def containers() -> object:
            deployment = self._site.get(*web)
            return deployment and deployment["spec"]["template"]["spec"]["containers"]

        def work() -> None:
            self._site.cluster.patch(*web, self._site.namespace, [edit])
            wait_for(self.operator, "the edit was undone", lambda: containers() == original, LONGEST_WAIT)

        original = containers()
        return meter.measure(self.operator, work, self._settle)

    def idle(self, seconds: float) -> Idle:
        mark = len(self.operator.logs)
        cost = Meter(self._site.sandbox, False).measure(self.operator, lambda: time.sleep(seconds))
        cost.peak_megabytes = self.operator.pss() / 1e6
        return Idle(seconds, self._site.contender.runs(self.operator, mark), cost)

    def service(self) -> Object | None:
        return self._site.get("v1", "Service", f"{self._name}-service")

    def _settle(self) -> None:
        self._site.settle(self.operator)


def measure_awx(site: Installation, repetitions: int, idle_seconds: float) -> AwxResults:
    sandbox = site.sandbox
    # Secrets and claims outlive an AWX, so only a new name makes a first install.
    names = (f"awx-{number}" for number in itertools.count())

    @contextmanager
    def new_instance() -> Iterator[Instance]:
        with site.start() as operator:
            site.contender.wait_until_idle(operator)
            instance = Instance(site, operator, next(names))
            yield instance
            site.cluster.delete(*instance.address)
            wait_for(operator, "the node port was free", lambda: instance.service() is None)

    def first_install(meter: Meter) -> Cost:
        with new_instance() as instance:
            return instance.install(meter)

    installs = repeat(sandbox, repetitions, first_install)
    with new_instance() as instance:
        instance.install(Meter(sandbox, False))
        return AwxResults(
            first_install=installs,
            unchanged=repeat(sandbox, repetitions, instance.reconcile),
            unchanged_tasks=site.contender.tasks_of_last_run(instance.operator),
            deleted_service=repeat(sandbox, repetitions, instance.repair_service),
            edited_deployment=repeat(sandbox, repetitions, instance.repair_deployment),
            idle=instance.idle(idle_seconds),
        )
