"""The Jobs of one purpose: one at a time, each for a goal, made again when it fails.

Upstream's Role cannot delete Jobs, so one that is no longer wanted is retired by a time to live of zero.
"""

import itertools
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from awx_operator.findings import Finding, waiting
from awx_operator.manifests.jobs import INPUTS_ANNOTATION
from awx_operator.manifests.parts import shortened
from awx_operator.plan.cluster import (
    condition,
    create,
    has_succeeded,
    is_terminating,
    labelled,
    name_of,
    patch,
)
from awx_operator.plan.diagnosis import Diagnosis, exit_behind_sidecar
from awx_operator.spec.base import Object

_GOAL_ANNOTATION = "awx.ansible.com/goal"
RETRY_SECONDS = 30


def _is_finished(job: Object) -> bool:
    return bool(has_succeeded(job) or condition(job, "Failed"))


def _is_retired(job: Object) -> bool:
    return job["spec"].get("ttlSecondsAfterFinished") == 0 or is_terminating(job)


def _annotation(job: Object, key: str) -> str:
    return str(job["metadata"].get("annotations", {}).get(key, ""))


@dataclass(frozen=True)
class JobSeries:
    wanted: Object
    goal: str
    existing: list[Object]
    diagnosis: Diagnosis

    @cached_property
    def current(self) -> Object | None:
        """A Job that was made from other inputs counts only if it is under way or has succeeded."""
        for job in self.existing:
            if _annotation(job, _GOAL_ANNOTATION) == self.goal and not _is_retired(job):
                same_inputs = _annotation(job, INPUTS_ANNOTATION) == _annotation(
                    self.wanted, INPUTS_ANNOTATION
                )
                if same_inputs or self._has_done_its_work(job) or self._is_working(job):
                    return job
        return None

    @property
    def complete(self) -> bool:
        return bool(self.current and self._has_done_its_work(self.current))

    def changes(self) -> list[Object]:
        current = self.current
        others = [job for job in self.existing if job is not current]
        changes = [self._retire(job) for job in others if not _is_retired(job) and not self._is_working(job)]
        if current and (expiry := self._expiry_after_failure(current)):
            changes.append(patch("Job", name_of(current), spec=expiry))
        if not current and not self._obstacle():
            changes.append(create(self._new_job()))
        return changes

    def close(self) -> Object:
        """Once its success is on record, the Job must not vouch for later work too."""
        assert self.current
        if not _is_finished(self.current):
            return self._retire(self.current)
        return patch("Job", name_of(self.current), metadata={"annotations": {_GOAL_ANNOTATION: None}})

    def findings(self, reason: str, activity: str) -> list[Finding]:
        if self.current:
            progress = waiting(reason, f"Job {name_of(self.current)} is {activity}")
            return self.diagnosis.job(self.current, progress)
        obstacle = self._obstacle()
        return [
            waiting(reason, f"Waiting for {obstacle} to end" if obstacle else f"About to start {activity}")
        ]

    def _obstacle(self) -> str:
        """An earlier Job that has not ended, or the pod that a deleted one left running."""
        for job in self.existing:
            if not _is_finished(job):
                return f"Job {name_of(job)}"
        labels = {
            key: value
            for key, value in self.wanted["metadata"]["labels"].items()
            if not key.endswith("version")
        }
        for pod in self.diagnosis.cluster.read([labelled("Pod", labels)])[0]:
            if pod.get("status", {}).get("phase") == "Running":
                return f"pod {name_of(pod)}"
        return ""

    def _exit_behind_sidecar(self, job: Object) -> Object | None:
        pods = [] if _is_finished(job) else self.diagnosis.pods(job)
        return next(filter(None, (exit_behind_sidecar(job, pod) for pod in pods)), None)

    def _has_done_its_work(self, job: Object) -> bool:
        return has_succeeded(job) or (self._exit_behind_sidecar(job) or {}).get("exitCode") == 0

    def _expiry_after_failure(self, job: Object) -> Object:
        if condition(job, "Failed"):
            return {"ttlSecondsAfterFinished": RETRY_SECONDS}
        ended = self._exit_behind_sidecar(job)
        if not ended or not ended["exitCode"]:
            return {}
        # Only a deadline ends such a Job. It removes the pod, so the log gets the same time to be read.
        ran = datetime.fromisoformat(ended["finishedAt"]) - datetime.fromisoformat(job["status"]["startTime"])
        return {"activeDeadlineSeconds": max(int(ran.total_seconds()), 0) + RETRY_SECONDS}

    def _is_working(self, job: Object) -> bool:
        if _is_finished(job) or self._exit_behind_sidecar(job):
            return False
        phases = (pod.get("status", {}).get("phase") for pod in self.diagnosis.pods(job))
        return any(phase in ("Running", "Succeeded") for phase in phases)

    def _retire(self, job: Object) -> Object:
        # One that cannot start, for want of an image or a node, would otherwise never end.
        stop = {} if _is_finished(job) else {"activeDeadlineSeconds": 1}
        return patch("Job", name_of(job), spec={"ttlSecondsAfterFinished": 0, **stop})

    def _new_job(self) -> Object:
        plain, taken = name_of(self.wanted), set(map(name_of, self.existing))
        candidates = itertools.chain(
            [plain], (shortened(plain, f"-{number}") for number in itertools.count(2))
        )
        metadata = self.wanted["metadata"]
        annotations = metadata["annotations"] | {_GOAL_ANNOTATION: self.goal}
        name = next(candidate for candidate in candidates if candidate not in taken)
        return self.wanted | {"metadata": metadata | {"name": name, "annotations": annotations}}
