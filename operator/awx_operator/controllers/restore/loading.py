"""The steps of the restore role.

A restore checks, stops AWX, loads, and switches. What it leaves, the installer settles: see instance/lock.py.
"""

from dataclasses import asdict
from datetime import UTC, datetime
from functools import cached_property

from awx_operator.archive import parcel, restore_checks, restore_ledger
from awx_operator.archive.restoration import Restoration
from awx_operator.archive.safety import ROLLBACK_LABEL
from awx_operator.archive.surroundings import Homecoming
from awx_operator.controllers.restore.copying import copy_marks
from awx_operator.controllers.restore.projects import Projects
from awx_operator.controllers.restore.saving import Saving
from awx_operator.controllers.restore.source import RestoreSource
from awx_operator.core.changes import Change, amend, create, patch, replacing
from awx_operator.core.cluster import read_one
from awx_operator.core.findings import Finding, InvalidSpec, Stalled, stalled, waiting, warning
from awx_operator.core.objects import Object, annotation, has_ended, label, manifest, present, timestamp
from awx_operator.diagnosis.resources import pause_of, trouble_of
from awx_operator.diagnosis.workloads import without_advice
from awx_operator.instance import preflight
from awx_operator.instance.database_place import TENANT_ANNOTATION, other_user
from awx_operator.instance.lock import AWAITS_ANNOTATION, RESTORED_ANNOTATION, Lock, kept_name
from awx_operator.instance.phases import (
    RestoreEvent,
    Restoring,
)
from awx_operator.instance.situation import Situation
from awx_operator.instance.survey import has_usable_name
from awx_operator.manifests.backup_files import Saved, Snapshot
from awx_operator.manifests.instance import Instance, image_tag
from awx_operator.manifests.operation_jobs import LOAD_CONTAINER, TURN_ANNOTATION, Loading
from awx_operator.manifests.operation_pods import OPERATION_LABEL, Place
from awx_operator.manifests.parts import checksum
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.backup import RestoreStatus
from awx_operator.workflow.hooks import Hook, Point
from awx_operator.workflow.job_series import JobSeries
from awx_operator.workflow.operation import PROGRESS_SECONDS
from awx_operator.workflow.steps import StepResult, step

# On an AWX that awaits its restore: a checksum of the spec that it was given, so that a user's edit stays.
_GIVEN_ANNOTATION = "awx.ansible.com/restored-spec"


class Restore(RestoreSource):
    @step()
    def conclusion(self) -> StepResult:
        """Asks nothing of the spec, so that the instance is handed back whatever is wrong with that."""
        lock = self._own_lock
        if self._result:
            record = (
                []
                if self._record.get("status")
                else [self._recording(status=self._result, **self._hook_note)]
            )
            if has_usable_name({"metadata": {"name": self._awx_name}}):
                record += restore_ledger.entering_finished(self._cluster, self._awx_name, self._resource)
            return StepResult(
                [*record, *([lock.on(RestoreEvent.COMMITTED)] if lock else []), *self._tidying()]
            )
        if self._failure or (lock and lock.source != self._source) or self._has_moved:
            ending = [*self._saving_under(lock).tidying(), lock.on(RestoreEvent.ABORTED)] if lock else []
            return StepResult([*ending, *self._tidying()])
        return StepResult()

    @step()
    def status(self) -> StepResult:
        """A finished restore never runs again."""
        status = self._result | {"progress": None if self._result else self._progress()}
        return StepResult(status=status, hook=self._hook(), ends_role=bool(self._result))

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
    def check_findings(self) -> StepResult:
        if not self._files:
            return StepResult(findings=self._check_progress())
        plan, awx = self._plan, self._outlook
        if self._spec.postgres_skip_data and awx.inputs.managed_database:
            raise InvalidSpec("postgres_skip_data", "only an external database can be left alone")
        if not awx.inputs.managed_database:
            self._refuse_repeat()
        restore_checks.check_version(awx, self._manifest, self._dump)
        if not self._spec.ignore_key_mismatch:
            restore_checks.check_key(awx.inputs.secret_key, self._dump)
        if not self._spec.postgres_skip_data:
            if not annotation(self._awx_resource, TENANT_ANNOTATION):
                restore_checks.check_database_is_own(awx.inputs.database, plan.other_instances, self._cluster)
            namespace = self._resource["metadata"]["namespace"]
            if user := other_user(self._cluster, awx.state.place, namespace, self._awx_name):
                raise restore_checks.database_of(user, awx.inputs.database)
        warnings = [*awx.spec_warnings, *plan.warnings(), *self._dump.warnings(), *self._seal_warnings()]
        if self._dump.has_projects and not self._is_rollback and not awx.instance.projects_claim:
            problem = "The backup has manual projects, but the restored AWX has no projects volume for them"
            warnings.append(warning("ProjectsLeftOut", problem))
        if self._spec.postgres_skip_data and self._copy_marks:
            problem = (
                "The database is left alone, so this copy may fail its unfinished jobs and notify about them"
            )
            warnings.append(warning("CopyNotQuiet", f"{problem}; cancel them in it first"))
        return StepResult(findings=warnings)

    @step()
    def trial(self) -> StepResult:
        """What the switch will write, for a dry run."""
        if self._own_lock:
            return StepResult()
        return StepResult(
            [*self._target(), *self._plan.switch(), patch("AWX", self._awx_name, spec=self._spec_patch())],
            is_trial=True,
        )

    @step()
    def target(self) -> StepResult:
        """An AWX that has never run takes a corrected spec at once, unless another restore has it."""
        lock, maker = self._own_lock, annotation(self._awx_resource, AWAITS_ANNOTATION)
        is_free = maker == self._name or not self._lasting(self.kind, maker)
        may_change = lock.phase == Restoring.STOPPING if lock else is_free and not self._lock
        if self._plan.in_place or not may_change or not (changes := self._spec_patch()):
            return StepResult(self._target())
        assert self._awx_resource
        awx = amend(self._awx_resource, metadata={"annotations": self._awaiting}, spec=changes)
        return StepResult([*self._target(), awx])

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
    def _is_rollback(self) -> bool:
        """Of a failed upgrade, which has changed nothing but the schema."""
        return bool(label(self._resource, ROLLBACK_LABEL))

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

    @step()
    def companions(self) -> StepResult:
        if not self._own_lock or self._own_lock.phase != Restoring.SWITCHING or self._is_rollback:
            return StepResult()
        changes = self._homecoming.companions(self._cluster, is_copy=bool(self._copy_marks))
        return StepResult(changes, if_refused=_going_without)

    @step()
    def switch(self) -> StepResult:
        if not self._own_lock or self._own_lock.phase != Restoring.SWITCHING or not self._awx_resource:
            return StepResult()
        marks = {RESTORED_ANNOTATION: self._uid, AWAITS_ANNOTATION: None, _GIVEN_ANNOTATION: None}
        if self._projects and not self._projects.are_staged:
            return StepResult()
        if self._projects:
            self._projects.put_in_place()
        saved: Object = {"annotations": {}} if self._is_rollback else self._homecoming.marks()
        metadata = saved | {"annotations": saved["annotations"] | marks | self._copy_marks}
        awx = amend(self._awx_resource, metadata=metadata, spec=self._spec_patch())
        entry = restore_ledger.entering(self._cluster, self._awx_name, self._resource)
        return StepResult([*self._plan.switch(), *entry, awx])

    @step()
    def switch_findings(self) -> StepResult:
        """Only reached if something has changed under the switch."""
        return StepResult(findings=[waiting("Restoring", "The switch to the restored data is not made yet")])

    @property
    def _hook_note(self) -> Object:
        """Not for one that an earlier operator has finished."""
        return {"hookIsDue": True} if Point.AFTER_RESTORE in self.hooked and not self._is_recorded else {}

    def _hook(self) -> Hook | None:
        if not self._record.get("hookIsDue") or Point.AFTER_RESTORE not in self.hooked:
            return None
        facts = {"awx": self._awx_name, "status": self._result}
        return Hook(Point.AFTER_RESTORE, facts, self._recording(status=self._result))

    @property
    def _generation(self) -> str:
        return f"{self._uid} {self._resource['metadata']['generation']}"

    @property
    def _is_recorded(self) -> bool:
        return bool(self._resource.get("status", {}).get("restoreComplete") or self._record.get("status"))

    @cached_property
    def _result(self) -> Object:
        status = self._resource.get("status") or {}
        if status.get("restoreComplete"):
            return {key: status[key] for key in RestoreStatus.model_fields if key in status}
        if self._is_recorded:
            return dict(self._record["status"])
        name = self._own_lock.awx if self._own_lock else self._awx_name
        if not name or annotation(read_one(self._cluster, "AWX", name), RESTORED_ANNOTATION) != self._uid:
            return {}
        return present(
            restoreComplete=True,
            restorePostgres=False if self._given.get("postgres_skip_data") else None,
            completionTime=timestamp(datetime.now(UTC)),
        )

    @property
    def _failure(self) -> Object:
        """Of a load. It is not tried again until the spec changes, since each try stops AWX."""
        failure = self._record.get("failure") or {}
        return failure if failure.get("generation") == self._generation else {}

    @cached_property
    def _plan(self) -> Restoration:
        if not self._files:
            raise Stalled("BackupMissing", f"Secret {self._files_name} is gone; the backup is checked again")
        snapshot, overrides = Snapshot.read(self._files), self._spec.spec_overrides
        return Restoration(
            snapshot,
            self._awx_name,
            overrides,
            self._labels,
            self._awx_resource,
            self._cluster,
            self._database_in_use,
            self._image_to_name,
            only_data=self._is_rollback,
        )

    @property
    def _homecoming(self) -> Homecoming:
        return Homecoming(self._plan.snapshot, self._awx_name, self._resource["metadata"]["namespace"])

    @cached_property
    def _projects(self) -> Projects | None:
        if not self._dump.has_projects or self._is_rollback or not self._outlook.instance.projects_claim:
            return None
        parts = self._builder(self._outlook.instance, self._outlook.inputs, self._place.s3)
        return Projects(parts, self._place, bool(self._copy_marks), self._cluster, self._diagnosis)

    @property
    def _image_to_name(self) -> str:
        """The backup's, if the operator's default is another version, which would migrate the data again."""
        made = self._manifest.awx_image
        usual = Instance(self._awx_name, AWXSpec(), self._environment).images.awx
        return made if made and image_tag(made) != image_tag(usual) else ""

    @cached_property
    def _copy_marks(self) -> dict[str, str]:
        return copy_marks(self._resource, self._plan, self._manifest.origin)

    @cached_property
    def _outlook(self) -> Situation:
        """The AWX as it will be, put to the installer's own checks."""
        metadata: Object = {
            "name": self._awx_name,
            "namespace": self._resource["metadata"]["namespace"],
            "uid": "",
        }
        metadata |= self._homecoming.marks()
        tenant = present(**{TENANT_ANNOTATION: annotation(self._awx_resource, TENANT_ANNOTATION)})
        metadata["annotations"] = metadata["annotations"] | tenant | self._copy_marks
        resource, cluster = {"metadata": metadata, "spec": self._plan.spec}, self._plan.outlook()
        try:
            awx = Situation(resource, cluster, self._environment)
            preflight.check(awx)
        except Stalled as problem:
            message = f"The restored AWX would not start: {problem}. spec_overrides can change the saved spec"
            raise Stalled(problem.finding.reason, message) from None
        return awx

    @property
    def _awaiting(self) -> dict[str, str]:
        return {
            AWAITS_ANNOTATION: self._name,
            _GIVEN_ANNOTATION: checksum(self._plan.spec),
            **self._copy_marks,
        }

    def _target(self) -> list[Change]:
        saved = self._homecoming.marks()
        notes = saved["annotations"] | self._awaiting
        awx = manifest("AWX", self._awx_name, saved["labels"], notes, spec=self._plan.spec)
        # What an earlier restore of this name loaded is gone.
        striking_out = restore_ledger.striking_out(self._cluster, self._awx_name, self._resource)
        forgotten = [] if self._awx_resource else striking_out
        return [*forgotten, *self._plan.additions(), create(awx, owned=False)]

    def _spec_patch(self) -> Object:
        live = self._awx_resource
        if (
            live is None
            or self._is_rollback
            or annotation(live, _GIVEN_ANNOTATION) == checksum(self._plan.spec)
        ):
            return {}
        return replacing(live.get("spec") or {}, self._plan.spec)

    @cached_property
    def _database_in_use(self) -> str:
        """The name of its Secret, where that can be known."""
        try:
            return self._awx.inputs.database.name
        except Stalled:
            return ""

    @property
    def _has_moved(self) -> bool:
        """The AWX was pointed at another database than the one that is being loaded."""
        lock = self._own_lock
        return bool(lock and lock.database and self._database_in_use not in ("", lock.database))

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


def _going_without(refusal: str) -> StepResult:
    """As when the cluster has only upstream's CRDs."""
    return StepResult(
        findings=[warning("NotRestored", f"A mesh ingress or backup schedule is left out: {refusal}")]
    )
