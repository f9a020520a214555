"""The AWX operator, under its own service account and Role."""

import itertools
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from awx_operator.demo.trial import AWX, Trial, wait_for, wait_until_idle
from benchmarks.meter import Cost, Meter, Result, repeat
from benchmarks.reconcile import tasks_of_last_run, unchanged_reconcile
from kube_sandbox import Sandbox
from kube_sandbox.client import Object
from kube_sandbox.process import OperatorProcess


@dataclass
class Idle:
    seconds: float
    runs: int
    cost: Cost


@dataclass
class AwxResults:
    first_install: Result
    unchanged: Result
    unchanged_tasks: int
    deleted_service: Result
    edited_deployment: Result
    idle: Idle


class Instance:
    def __init__(self, trial: Trial, operator: OperatorProcess, resource: Object, name: str) -> None:
        self._trial, self.operator, self._name = trial, operator, name
        self._resource = resource | {"metadata": resource["metadata"] | {"name": name}}
        self.address = (*AWX, name, trial.namespace)

    def install(self, meter: Meter) -> Cost:
        def work() -> None:
            self._trial.cluster.create(self._resource, self._trial.namespace)
            wait_for(self.operator, "the AWX was Ready", lambda: self._trial.is_ready(self._name))

        return meter.measure(self.operator, work, self._settle)

    def reconcile(self, meter: Meter) -> Cost:
        return unchanged_reconcile(meter, self.operator, self.address)

    def repair_service(self, meter: Meter) -> Cost:
        def work() -> None:
            self._trial.cluster.delete("v1", "Service", f"{self._name}-service", self._trial.namespace)
            wait_for(self.operator, "the Service was back", self.service)

        return meter.measure(self.operator, work, self._settle)

    def repair_deployment(self, meter: Meter) -> Cost:
        web = ("apps/v1", "Deployment", f"{self._name}-web")
        edit = {"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "edited-by-hand"}

        def containers() -> object:
            deployment = self._trial.get(*web)
            return deployment and deployment["spec"]["template"]["spec"]["containers"]

        def work() -> None:
            self._trial.cluster.patch(*web, self._trial.namespace, [edit])
            wait_for(self.operator, "the Deployment was put right", lambda: containers() == original)

        original = containers()
        return meter.measure(self.operator, work, self._settle)

    def idle(self, seconds: float) -> Idle:
        mark = len(self.operator.logs)
        cost = Meter(self._trial.sandbox, False).measure(self.operator, lambda: time.sleep(seconds))
        cost.peak_megabytes = self.operator.pss() / 1e6
        return Idle(seconds, len(self.operator.find_logs("Run started", mark)), cost)

    def service(self) -> Object | None:
        return self._trial.get("v1", "Service", f"{self._name}-service")

    def _settle(self) -> None:
        wait_until_idle(self.operator)
        wait_for(self.operator, "the AWX was Ready", lambda: self._trial.is_ready(self._name))
        wait_until_idle(self.operator)


def measure_awx(sandbox: Sandbox, inputs: list[Object], repetitions: int, idle_seconds: float) -> AwxResults:
    """`inputs` is one AWX, and the objects that it refers to."""
    trial = Trial(sandbox)
    for obj in inputs:
        obj["metadata"]["namespace"] = trial.namespace
        if obj["kind"] == "AWX":
            resource = obj
        else:
            trial.cluster.apply(obj)
    # Secrets and claims outlive an AWX, so only a new name makes a first install.
    names = (f"awx-{number}" for number in itertools.count())

    @contextmanager
    def new_instance() -> Iterator[Instance]:
        with trial.start_operator() as operator:
            instance = Instance(trial, operator.wait_until_ready(), resource, next(names))
            yield instance
            trial.cluster.delete(*instance.address)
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
            unchanged_tasks=tasks_of_last_run(instance.operator),
            deleted_service=repeat(sandbox, repetitions, instance.repair_service),
            edited_deployment=repeat(sandbox, repetitions, instance.repair_deployment),
            idle=instance.idle(idle_seconds),
        )
