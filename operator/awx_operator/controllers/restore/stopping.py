"""All that a restore tries while AWX still runs, and the wait for AWX to stop."""

from functools import cached_property

from awx_operator.archive import restore_checks, restore_ledger
from awx_operator.controllers.restore.projects import Projects
from awx_operator.controllers.restore.target import RestoreTarget
from awx_operator.core.cluster import read_one
from awx_operator.core.findings import Finding, waiting
from awx_operator.core.objects import Object
from awx_operator.diagnosis.resources import pause_of, trouble_of
from awx_operator.instance.lock import Lock
from awx_operator.instance.phases import (
    Restoring,
)
from awx_operator.manifests.operation_jobs import LOAD_CONTAINER, Loading
from awx_operator.manifests.parts import checksum
from awx_operator.workflow.job_series import JobSeries
from awx_operator.workflow.steps import StepResult, step


class Stopping(RestoreTarget):
    @step()
    def projects(self) -> StepResult:
        """Before AWX is stopped, and once more for the switch if their pod was lost meanwhile."""
        lock = self._own_lock
        if not self._projects or (lock and lock.phase is not Restoring.SWITCHING):
            return StepResult()
        if not lock:
            # Their pods hold two claims, so they run only when nothing else stands in the way.
            if self._is_behind_an_operation or self._missing_part() or not self._is_probed:
                return StepResult(self._dropping_carriers())
            self._check_room()
        return self._projects.staging()

    @step()
    def probe(self) -> StepResult:
        """AWX is stopped only once a Job has shown that it could load, and undo.

        A migration gives way to a restore that is queued, so one that may yet be refused must not queue.
        """
        if self._own_lock or self._is_behind_an_operation or self._missing_part():
            return StepResult()
        if self._is_probed:
            self._check_room()
            if self._projects and not self._projects.are_staged:
                return StepResult()
            return StepResult(self._taking_lock(Restoring.STOPPING, self._source))
        return StepResult(self._probe.changes())

    @step()
    def stop_findings(self) -> StepResult:
        return StepResult(findings=self._hindrances())

    def _hindrances(self) -> list[Finding]:
        lock = self._own_lock
        if lock and lock.phase != Restoring.STOPPING:
            return []
        if not lock and self._is_behind_an_operation:
            return self._waiting_for_lock()
        if obstacle := self._missing_part() or (lock and self._obstacle(lock)):
            trouble = self._awx_resource and trouble_of(self._awx_resource)
            progress = waiting("StoppingAWX" if lock else "WaitingForAWX", f"Waiting for {obstacle}")
            return [*([trouble] if trouble else []), progress]
        if lock:
            return []
        if not self._is_probed:
            activity = (
                "fetching the dump, and checking it and the database"
                if self._place.s3
                else "checking the database"
            )
            return self._probe.findings("CheckingDatabase", activity)
        self._check_room()
        return self._waiting_for_lock()

    @cached_property
    def _projects(self) -> Projects | None:
        if not self._dump.has_projects or self._is_rollback or not self._outlook.instance.projects_claim:
            return None
        parts = self._builder(self._outlook.instance, self._outlook.inputs, self._place.s3)
        return Projects(parts, self._place, bool(self._copy_marks), self._cluster, self._diagnosis)

    def _missing_part(self) -> str:
        subject = f"AWX {self._awx_name}"
        if self._awx_resource is None or not read_one(self._cluster, "ServiceAccount", self._awx_name):
            return f"{subject} to be set up"
        if pause_of(self._awx_resource):
            return f"{subject} to be resumed"
        awx = self._awx
        if awx.lacks_server:
            advice = "; set its idle_deployment to false" if awx.spec.idle_deployment else ""
            return f"the database of {subject} to run{advice}"
        return ""

    def _obstacle(self, lock: Lock) -> str:
        """Only the installer scales AWX, so its word that it has seen this lock comes first."""
        awx = self._awx
        if not awx.stored or awx.stored.held != lock.ticket:
            return f"AWX {self._awx_name} to stop"
        user = self._diagnosis.database_user(awx.instance, awx.jobs)
        return user and f"{user} to end"

    def _check_room(self) -> None:
        awx = self._awx
        if awx.inputs.managed_database and awx.live_server is awx.database and not self._spec.force_drop_db:
            size = max(self._manifest.database_bytes, self._dump.size)
            listing = self._cluster.exec_output(*restore_checks.measuring(awx.instance))
            restore_checks.check_room(awx.instance, size, listing, "or set force_drop_db to try regardless")

    @property
    def _loading(self) -> Loading:
        made = self._manifest.awx_image
        return Loading(
            self._dump.schema,
            self._dump.migration,
            restore_ledger.fingerprint(self._resource),
            may_end_sessions=self._plan.in_place
            or self._awx.inputs.managed_database
            or self._spec.force_drop_db,
            is_copy=bool(self._copy_marks),
            known_image=made if made == self._awx.state.migrated else "",
        )

    @property
    def _is_probed(self) -> bool:
        job = None if self._spec.postgres_skip_data else self._probe.current
        is_waiting = job and self._diagnosis.pod_running(job, LOAD_CONTAINER)
        return bool(self._spec.postgres_skip_data or is_waiting or self._probe.complete)

    @cached_property
    def _probe(self) -> JobSeries:
        """From a bucket it is the load itself, which keeps the dump and waits for its turn."""
        image, state = self._outlook.instance.images.awx, self._awx.state
        job = self._load_job if self._place.s3 else self._awx_jobs(None).probe(image, self._loading)
        series = self._series(job, checksum(self._source, state.database, image, self._loading.is_copy))
        # It mounts no claim, so it need not wait for the pod of the check to go.
        return series.beside("check")

    @cached_property
    def _load_job(self) -> Object:
        return self._awx_jobs(self._place.s3).load(
            self._place, self._outlook.instance.images.awx, self._loading
        )
