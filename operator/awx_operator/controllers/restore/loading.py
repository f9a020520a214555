"""The load of a restore's dump, and what is kept for the way back."""

from dataclasses import asdict
from functools import cached_property

from awx_operator.archive import parcel
from awx_operator.controllers.restore.saving import Saving
from awx_operator.controllers.restore.stopping import Stopping
from awx_operator.core.changes import Change, amend, create
from awx_operator.core.cluster import read_one
from awx_operator.core.findings import Finding, stalled, waiting, warning
from awx_operator.core.objects import Object, has_ended
from awx_operator.diagnosis.workloads import without_advice
from awx_operator.instance.lock import Lock, kept_name
from awx_operator.instance.phases import (
    RestoreEvent,
    Restoring,
)
from awx_operator.manifests.backup_files import Saved, Snapshot
from awx_operator.manifests.operation_jobs import TURN_ANNOTATION
from awx_operator.manifests.operation_pods import OPERATION_LABEL, Place
from awx_operator.manifests.parts import checksum
from awx_operator.workflow.job_series import JobSeries
from awx_operator.workflow.operation import PROGRESS_SECONDS
from awx_operator.workflow.steps import StepResult, step


class Load(Stopping):
    @step()
    def result_findings(self) -> StepResult:
        return StepResult(findings=self._setbacks())

    def _setbacks(self) -> list[Finding]:
        undoing = self._own_lock and self._own_lock.phase == Restoring.UNDOING
        if self._own_lock and undoing and not self._lasting("AWX", self._own_lock.awx):
            message = f"AWX {self._own_lock.awx} was deleted before this was undone; recreate this resource"
            return [stalled("InstanceMissing", message)]
        if not self._failure:
            return (
                [waiting("Undoing", "Waiting for what an earlier try began to be undone")] if undoing else []
            )
        state = "is being put back as it was" if undoing else "is as it was"
        advice = "to try again, change or recreate this resource"
        message = f"{self._failure['message']}. The database {state}; {advice}"
        return [stalled(self._failure["reason"], message)]

    @step()
    def load(self) -> StepResult:
        lock = self._own_lock
        if (
            not lock
            or lock.phase not in (Restoring.STOPPING, Restoring.LOADING)
            or self._hindrances()
            or self._has_moved
        ):
            return StepResult()
        saving = self._saving_under(lock)
        if self._saves_first and lock.phase is Restoring.STOPPING and not saving.is_over:
            return self._failing(lock, saving.failure) if saving.failure else StepResult([saving.starting()])
        if self._spec.postgres_skip_data or self._load.complete:
            return StepResult([*self._keeping(), lock.on(RestoreEvent.LOADED)])
        failure = self._load_findings()[0] if self._load.has_failed else None
        # While the database is out of reach there is no way back either, so the load waits for it.
        if failure and failure.reason != "DatabaseUnreachable":
            return self._failing(lock, failure)
        jobs = self._awx_jobs(None)
        way_back = {
            "schema": self._dump.schema,
            "database": jobs.inputs.database.name,
            "image": jobs.postgres_image,
            "pull_secrets": " ".join(jobs.pull_secret_names),
        }
        is_first = self._saves_first and lock.phase is Restoring.STOPPING
        lost = warning("NotSaved", "The data that this replaces cannot be read, so it is not backed up first")
        return StepResult(
            [
                lock.on(RestoreEvent.STOPPED, **way_back),
                *(saving.tidying() if is_first else []),
                *self._starting_load(lock),
            ],
            findings=[lost] if is_first and saving.is_impossible else [],
        )

    def _starting_load(self, lock: Lock) -> list[Change]:
        if not self._place.s3:
            return self._load.changes()
        job = self._load.current or self._probe.current
        turn = {"annotations": {TURN_ANNOTATION: lock.ticket}}
        pods = (pod for pod in (self._diagnosis.pods(job) if job else []) if not has_ended(pod))
        return [*self._load.taking_over(self._probe), *(amend(pod, metadata=turn) for pod in pods)]

    def _failing(self, lock: Lock, failure: Finding) -> StepResult:
        message = self._cluster.redacted(without_advice(failure))
        record = asdict(failure) | {"message": message, "generation": self._generation}
        ending = [*self._saving_under(lock).tidying(), lock.on(RestoreEvent.ABORTED)]
        return StepResult([self._recording(failure=record), *ending, *self._tidying()])

    def _saving_under(self, lock: Lock) -> Saving:
        place = Place.model_validate_json(self._files["place"]) if self._files else Place()
        return Saving(lock, self._given, place, self._diagnosis)

    @property
    def _saves_first(self) -> bool:
        spec = self._spec
        is_wanted = spec.backup_first and not spec.postgres_skip_data and not self._is_rollback
        return (
            is_wanted and self._plan.in_place and bool(self._awx.state.has_data or self._awx.state.migrated)
        )

    @step()
    def load_findings(self) -> StepResult:
        if self._own_lock and self._own_lock.phase == Restoring.SWITCHING:
            return StepResult()
        lock, findings = self._own_lock, self._setbacks() or self._hindrances()
        if not findings and lock and lock.phase is Restoring.STOPPING and self._saves_first:
            name = self._saving_under(lock).name
            findings = [waiting("BackingUp", f"AWXBackup {name} is saving what this restore will replace")]
        return StepResult(
            findings=findings or self._load_findings(),
            next_run_within=PROGRESS_SECONDS,
        )

    @property
    def _generation(self) -> str:
        return f"{self._uid} {self._resource['metadata']['generation']}"

    @property
    def _failure(self) -> Object:
        """Of a load. It is not tried again until the spec changes, since each try stops AWX."""
        failure = self._record.get("failure") or {}
        return failure if failure.get("generation") == self._generation else {}

    @property
    def _has_moved(self) -> bool:
        """The AWX was pointed at another database than the one that is being loaded."""
        lock = self._own_lock
        return bool(lock and lock.database and self._database_in_use not in ("", lock.database))

    @cached_property
    def _load(self) -> JobSeries:
        assert self._own_lock
        state = self._awx.state
        return self._series(self._load_job, checksum(self._own_lock.ticket, state.database, state.volume))

    def _load_findings(self) -> list[Finding]:
        return self._load.findings("Restoring", f"restoring the database of AWX {self._awx_name}")

    def _keeping(self) -> list[Change]:
        """What the switch replaces: the way back if it is cut short, and a last resort afterwards."""
        assert self._awx_resource
        replaced = {name: Saved.of(live) for name, live in self._plan.replaced.items()}
        if not replaced and not self._plan.in_place:
            return []
        before = Snapshot(self._awx_name, self._awx_resource.get("spec") or {}, replaced, [])
        name = kept_name(self._awx_name)
        kept = parcel.packed(name, self._labels | {OPERATION_LABEL: self._uid}, before.files())
        earlier = parcel.discarding(read_one(self._cluster, "Secret", name), self._cluster)
        return [*earlier, *(create(item, owned=False) for item in kept)]
