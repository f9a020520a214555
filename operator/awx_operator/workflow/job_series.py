"""The Jobs of one purpose: one at a time, each for a goal, made again when it fails.

Upstream's Role cannot delete Jobs, so one that is no longer wanted is retired by a time to live of zero.
"""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from awx_operator.core.changes import Change, amend, create
from awx_operator.core.cluster import labelled, read_one
from awx_operator.core.findings import Finding, waiting
from awx_operator.core.objects import Object, annotation, condition, is_finished, is_terminating, name_of
from awx_operator.diagnosis.workloads import Diagnosis, is_at_work
from awx_operator.manifests.jobs import INPUTS_ANNOTATION, PURPOSE_LABEL
from awx_operator.manifests.parts import shortened

_GOAL_ANNOTATION = "awx.ansible.com/goal"
RETRY_SECONDS = 30


def is_retired(job: Object) -> bool:
    return job["spec"].get("ttlSecondsAfterFinished") == 0 or is_terminating(job)


def purpose_of(job: Object) -> str:
    return str(job["metadata"].get("labels", {}).get(PURPOSE_LABEL, ""))


def retire(job: Object) -> Change:
    # One that cannot start, for want of an image or a node, would otherwise never end.
    stop = {} if is_finished(job) else {"activeDeadlineSeconds": 1}
    return amend(job, spec={"ttlSecondsAfterFinished": 0, **stop})


@dataclass(frozen=True)
class JobSeries:
    wanted: Object
    goal: str
    existing: list[Object]
    diagnosis: Diagnosis
    retry_seconds: int = RETRY_SECONDS
    # Of every pod that must have ended before a Job starts. Default: those of the wanted Job.
    pod_labels: Mapping[str, str] | None = None
    # Whether a Job for another goal is stopped in the middle of its work.
    interrupts: bool = False
    ignored_purpose: str | None = None

    @cached_property
    def current(self) -> Object | None:
        """A Job that was made from other inputs counts only if it is under way or has succeeded."""
        for job in self.existing:
            if annotation(job, _GOAL_ANNOTATION) == self.goal and not is_retired(job):
                same_inputs = annotation(job, INPUTS_ANNOTATION) == annotation(self.wanted, INPUTS_ANNOTATION)
                if same_inputs or self.diagnosis.has_done_its_work(job) or self.diagnosis.is_working(job):
                    return job
        return None

    @property
    def complete(self) -> bool:
        return bool(self.current and self.diagnosis.has_done_its_work(self.current))

    @property
    def has_failed(self) -> bool:
        return bool(self.current and self._expiry_after_failure(self.current))

    def changes(self) -> list[Change]:
        current = self.current
        others = [job for job in self.existing if job is not current]
        changes = [
            retire(job)
            for job in others
            if not is_retired(job) and (self.interrupts or not self.diagnosis.is_working(job))
        ]
        if current and (expiry := self._expiry_after_failure(current)):
            changes.append(amend(current, spec=expiry))
        if not current and not self._obstacle():
            changes.append(create(self._new_job()))
        return changes

    def beside(self, purpose: str) -> "JobSeries":
        """The same, but Jobs of that purpose are none of its business."""
        others = [job for job in self.existing if purpose_of(job) != purpose]
        return replace(self, existing=others, ignored_purpose=purpose)

    def close(self) -> Change:
        """Once its success is on record, the Job must not vouch for later work too."""
        assert self.current
        if not is_finished(self.current):
            return retire(self.current)
        return amend(self.current, metadata={"annotations": {_GOAL_ANNOTATION: None}})

    def taking_over(self, other: "JobSeries") -> list[Change]:
        """As `changes`, but a Job that was begun for the other's goal now serves this one."""
        if other.current and not is_finished(other.current):
            return [amend(other.current, metadata={"annotations": {_GOAL_ANNOTATION: self.goal}})]
        return self.changes()

    def findings(self, reason: str, activity: str) -> list[Finding]:
        if self.current:
            progress = waiting(reason, f"Job {name_of(self.current)} is {activity}")
            return self.diagnosis.job(self.current, progress)
        obstacle = self._obstacle()
        message = f"Waiting for {obstacle} to end" if obstacle else f"About to start {activity}"
        return [waiting(reason, message)]

    def _obstacle(self) -> str:
        """An earlier Job that has not ended, or the pod that a deleted one left running."""
        for job in self.existing:
            if not is_finished(job):
                return f"Job {name_of(job)}"
        labels = self.pod_labels or {
            key: value
            for key, value in self.wanted["metadata"]["labels"].items()
            if not key.endswith("version")
        }
        for pod in self.diagnosis.cluster.read([labelled("Pod", labels)])[0]:
            if is_at_work(pod) and purpose_of(pod) != self.ignored_purpose:
                return f"pod {name_of(pod)}"
        return ""

    def _expiry_after_failure(self, job: Object) -> Object:
        if condition(job, "Failed"):
            return {"ttlSecondsAfterFinished": self.retry_seconds}
        ended = self.diagnosis.exit_behind_sidecar(job)
        if not ended or not ended["exitCode"]:
            return {}
        # Only a deadline ends such a Job. It removes the pod, so the log gets the same time to be read.
        ran = datetime.fromisoformat(ended["finishedAt"]) - datetime.fromisoformat(job["status"]["startTime"])
        return {"activeDeadlineSeconds": max(int(ran.total_seconds()), 0) + self.retry_seconds}

    def _new_job(self) -> Object:
        plain, cluster = name_of(self.wanted), self.diagnosis.cluster
        candidates = itertools.chain(
            [plain], (shortened(plain, f"-{number}") for number in itertools.count(2))
        )
        metadata = self.wanted["metadata"]
        annotations = metadata["annotations"] | {_GOAL_ANNOTATION: self.goal}
        # Also a Job that is not of this series may have the name.
        taken = set(map(name_of, self.existing))
        name = next(name for name in candidates if name not in taken and not read_one(cluster, "Job", name))
        return self.wanted | {"metadata": metadata | {"name": name, "annotations": annotations}}
