"""The Job that holds AWX's jobs during a change, and what it tells."""

import json
import re
from dataclasses import dataclass
from functools import cached_property

from awx_operator.controllers.awx.change.task_pods import TaskPods
from awx_operator.core.changes import Change, amend
from awx_operator.core.findings import Finding
from awx_operator.core.objects import Object, condition, is_finished, name_of, pod_spec, present
from awx_operator.diagnosis.evidence import age_of
from awx_operator.diagnosis.workloads import Diagnosis
from awx_operator.instance.situation import Situation
from awx_operator.manifests.deployments import Deployments
from awx_operator.manifests.guard import GUARD, guard_job
from awx_operator.manifests.parts import checksum
from awx_operator.spec.base import Model
from awx_operator.workflow.job_series import JobSeries, is_retired, purpose_of, retire

# Each run moves the Job's deadline on. Without an operator, Kubernetes ends the hold within the two together.
_LEASE_SECONDS, _LEASE_STEP = 240, 60
_RETRY_SECONDS = 10


class _Said(Model):
    jobs: list[str] = []  # noqa: RUF012
    count: int = 0
    serving: list[str] = []  # noqa: RUF012
    last_start: float | None = None  # of any job, before the hold began


def _with_security_of(wanted: Object, running: Object) -> Object:
    """A policy that has come since the running pod was admitted may be the very reason for the change."""
    contexts = {
        item["name"]: item.get("securityContext")
        for item in (*wanted["initContainers"], *wanted["containers"])
    }
    lists = {
        key: [
            present(**item | {"securityContext": contexts.get(item["name"])}) for item in running.get(key, [])
        ]
        for key in ("initContainers", "containers")
    }
    return present(**running | lists | {"securityContext": wanted.get("securityContext")})


@dataclass(frozen=True)
class Guard:
    awx: Situation
    diagnosis: Diagnosis
    pods: TaskPods

    def keeping(self) -> list[Change]:
        job, changes = self._series.current, self._series.changes()
        if job and not is_finished(job):
            lease = _LEASE_SECONDS + _LEASE_STEP * (1 + int(age_of(job).total_seconds()) // _LEASE_STEP)
            return [amend(job, spec={"activeDeadlineSeconds": lease}), *changes]
        return changes

    def ending(self) -> list[Change]:
        return [retire(job) for job in self._jobs if not is_retired(job)]

    @property
    def identity(self) -> str:
        """Empty unless it holds jobs. It changes if they may have been free to start in between."""
        job = self._series.current
        return str(job["metadata"]["uid"]) if job and self._is("started") else ""

    @property
    def is_drained(self) -> bool:
        return self._is("ready")

    def sees_capacity(self) -> bool:
        """In every task pod. A pod has then also dealt with the schedules, which it does as it starts."""
        return self._series.complete or set(map(name_of, self.pods.all)) <= set(self._said.serving)

    @property
    def is_mute(self) -> bool:
        """Its log cannot be read."""
        return not self._said.model_fields_set

    def saw_no_job_since(self, moment: int) -> bool:
        return self._said.last_start is not None and self._said.last_start < moment and self.is_drained

    @property
    def jobs(self) -> str:
        """Those that run, in words."""
        said = self._said
        more = f" and {said.count - len(said.jobs)} more" if said.count > len(said.jobs) else ""
        names = ", ".join(" ".join(name.split()) for name in said.jobs)
        return names and f"{'jobs' if said.count > 1 else 'job'} {names}{more}"

    @cached_property
    def trouble(self) -> Finding | None:
        job = self._series.current
        if not job or (condition(job, "Failed") or {}).get("reason") == "DeadlineExceeded":
            return None
        findings = self._series.findings("Draining", "holding jobs")
        return next((item for item in findings if item.severity == "stalled"), None)

    def _is(self, flag: str) -> bool:
        job = self._series.current
        if not job or self._series.complete:
            return bool(job)
        return any(
            status["name"] == GUARD and status.get(flag) and "running" in status.get("state", {})
            for pod in self.diagnosis.pods(job)
            for status in pod.get("status", {}).get("containerStatuses", [])
        )

    @cached_property
    def _said(self) -> _Said:
        logs = self.diagnosis.running_logs(self._series.current) if self._series.current else []
        lines = [line for log in logs for line in re.findall(r"^State: (\{.*\})$", log, re.MULTILINE)]
        return _Said.model_validate(json.loads(lines[-1])) if lines else _Said()

    @property
    def _jobs(self) -> list[Object]:
        return [job for job in self.awx.jobs if purpose_of(job) == GUARD]

    @cached_property
    def _series(self) -> JobSeries:
        awx, course = self.awx, self.awx.state.change
        deployment = Deployments(awx.instance, awx.inputs).task()
        model = pod_spec(deployment)
        if self.pods.working and awx.task_deployment:
            running = self.pods.working[0]["spec"]
            deployment, model = awx.task_deployment, _with_security_of(model, running)
        annotations = deployment["spec"]["template"]["metadata"].get("annotations", {})
        job = guard_job(awx.instance, model, annotations, course.began, course.patient_until)
        job["spec"]["activeDeadlineSeconds"] = _LEASE_SECONDS + _LEASE_STEP
        goal = checksum(
            awx.resource["metadata"]["uid"], course.began, course.patient_until, awx.state.restored
        )
        # Work may be done on another server than the one that was drained.
        if course.purpose.is_work and (credentials := awx.secret(awx.instance.names.credentials)):
            goal = checksum(goal, credentials.data.get("credentials.py"))
        if course.postgres:
            goal = checksum(goal, awx.instance.postgres_major)
        return JobSeries(job, goal, self._jobs, self.diagnosis, _RETRY_SECONDS, interrupts=True)
