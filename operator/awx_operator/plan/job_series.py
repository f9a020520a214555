"""The Jobs of one purpose: one at a time, each for a goal, made again when it fails.

Upstream's Role cannot delete Jobs, so one that is no longer wanted is retired by a time to live of zero.
"""

import itertools
from dataclasses import dataclass
from functools import cached_property

from awx_operator.findings import Finding, waiting
from awx_operator.manifests.jobs import INPUTS_ANNOTATION
from awx_operator.manifests.parts import shortened
from awx_operator.plan.cluster import condition, create, has_succeeded, is_terminating, name_of, patch
from awx_operator.plan.diagnosis import Diagnosis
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
                if same_inputs or has_succeeded(job) or self._is_working(job):
                    return job
        return None

    @property
    def complete(self) -> bool:
        return bool(self.current and has_succeeded(self.current))

    def changes(self) -> list[Object]:
        others = [job for job in self.existing if job is not self.current]
        changes = [self._retire(job) for job in others if not _is_retired(job) and not self._is_working(job)]
        if self.current and condition(self.current, "Failed"):
            changes.append(
                patch("Job", name_of(self.current), spec={"ttlSecondsAfterFinished": RETRY_SECONDS})
            )
        if not self.current and all(map(_is_finished, others)):
            changes.append(create(self._new_job()))
        return changes

    def findings(self, reason: str, activity: str) -> list[Finding]:
        if self.current:
            return self.diagnosis.job(
                self.current, waiting(reason, f"Job {name_of(self.current)} is {activity}")
            )
        earlier = [name_of(job) for job in self.existing if not _is_finished(job)]
        return [
            waiting(
                reason, f"Waiting for Job {earlier[0]} to end" if earlier else f"About to start {activity}"
            )
        ]

    def _is_working(self, job: Object) -> bool:
        phases = (pod.get("status", {}).get("phase") for pod in self.diagnosis.pods(job))
        return not _is_finished(job) and any(phase in ("Running", "Succeeded") for phase in phases)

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
