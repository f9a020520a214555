"""The pods in which AWX controls its jobs, and how their replacement goes."""

from dataclasses import dataclass
from functools import cached_property

from awx_operator.core.changes import Change, amend
from awx_operator.core.cluster import labelled
from awx_operator.core.findings import Finding
from awx_operator.core.objects import (
    Object,
    annotation,
    condition,
    has_ended,
    is_terminating,
    name_of,
    owned_by,
)
from awx_operator.diagnosis.workloads import Diagnosis
from awx_operator.instance.situation import Situation

# On a Deployment that the operator has paused.
_HALTED = "awx.ansible.com/halted"
_REVISION = "deployment.kubernetes.io/revision"


@dataclass(frozen=True)
class TaskPods:
    awx: Situation
    diagnosis: Diagnosis

    @cached_property
    def all(self) -> list[Object]:
        """Also those that are leaving, since they can still be given a job."""
        deployments = [self.awx.own("Deployment", self.awx.instance.names.task), self.awx.unsplit_deployment]
        selectors = [labelled("Pod", item["spec"]["selector"]["matchLabels"]) for item in deployments if item]
        return [pod for pods in self.diagnosis.cluster.read(selectors) for pod in pods if not has_ended(pod)]

    @cached_property
    def working(self) -> list[Object]:
        """Those that may have a job, oldest first."""
        running = [
            pod
            for pod in self.all
            if not is_terminating(pod)
            for status in pod.get("status", {}).get("containerStatuses", [])
            if status["name"] == self.awx.instance.names.task and "running" in status.get("state", {})
        ]
        return [
            pod
            for pod in sorted(running, key=lambda pod: pod["metadata"]["creationTimestamp"])
            if all(item.reason != "DatabaseUnreachable" for item in self.diagnosis.pod_troubles([pod]))
        ]

    @cached_property
    def new(self) -> list[Object]:
        """Those of the Deployment's present template."""
        live = self.awx.task_deployment
        if not live or live.get("status", {}).get("observedGeneration") != live["metadata"].get("generation"):
            return []
        found = self.diagnosis.cluster.read(
            [labelled("ReplicaSet", live["spec"]["selector"]["matchLabels"])]
        )[0]
        current = [item for item in found if annotation(item, _REVISION) == annotation(live, _REVISION)]
        return [pod for pod in self.all if not is_terminating(pod) for item in current if owned_by(pod, item)]

    @property
    def has_older(self) -> bool:
        return any(pod not in self.new for pod in self.working)

    @property
    def new_are_ready(self) -> bool:
        return bool(self.new) and all(condition(pod, "Ready") for pod in self.new) and not self.trouble

    @cached_property
    def trouble(self) -> Finding | None:
        """What keeps the new pods from starting."""
        live = self.awx.task_deployment
        if live and condition(live, "ReplicaFailure"):
            return self.diagnosis.workload("Deployment", name_of(live), live, "RollingOut")[0]
        return next(
            (item for item in self.diagnosis.pod_troubles(self.new) if item.severity == "stalled"), None
        )

    @property
    def is_halted(self) -> bool:
        return bool(annotation(self.awx.task_deployment, _HALTED))

    def halting(self, halt: bool) -> list[Change]:
        """Unless it is paused, a rollout ends the old pods whenever the new ones happen to start."""
        live = self.awx.task_deployment
        if not live or halt == self.is_halted:
            return []
        mark = {"annotations": {_HALTED: "true" if halt else None}}
        return [amend(live, metadata=mark, spec={"paused": halt or None})]
