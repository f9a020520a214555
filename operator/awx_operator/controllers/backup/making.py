"""The steps of the backup role."""

import re
import time
from contextlib import suppress
from datetime import timedelta
from functools import cached_property

from awx_operator.archive import parcel
from awx_operator.archive.origin import origin_of
from awx_operator.archive.record import has_lost_result
from awx_operator.archive.safety import BEFORE_LABEL, UNDER_ANNOTATION, Occasion
from awx_operator.archive.snapshot import take_snapshot
from awx_operator.controllers.backup.recording import (
    FLAW_ANNOTATION,
    PLACE_ANNOTATION,
    UNSENT_ANNOTATION,
    Recording,
)
from awx_operator.core.changes import Change, apply
from awx_operator.core.cluster import labelled
from awx_operator.core.findings import Finding, InvalidSpec, Stalled, stalled
from awx_operator.core.objects import (
    Object,
    annotation,
    condition,
    is_finished,
    label,
    name_of,
    present,
)
from awx_operator.diagnosis.evidence import age_of
from awx_operator.diagnosis.resources import trouble_of, waiting_for
from awx_operator.instance.course import Purpose
from awx_operator.instance.lock import AWAITS_ANNOTATION
from awx_operator.instance.phases import (
    Changing,
    Restoring,
    Upgrading,
)
from awx_operator.instance.storage import is_blank
from awx_operator.manifests.backup_files import Manifest
from awx_operator.manifests.operation_jobs import DUMP_CONTAINER
from awx_operator.manifests.operation_pods import OPERATION_LABEL
from awx_operator.manifests.project_pods import WAITING, ProjectPods
from awx_operator.workflow import backup_claim
from awx_operator.workflow.carriage import Carrier, carry, projects_node
from awx_operator.workflow.hooks import Hook, Point
from awx_operator.workflow.job_series import JobSeries, is_retired, retire
from awx_operator.workflow.operation import PROGRESS_SECONDS
from awx_operator.workflow.queue import is_waiting
from awx_operator.workflow.steps import StepResult, step

_UNMIGRATED = (
    "SchemaIncomplete: the last migration of its database had not succeeded, so its schema may be of no "
    "version. Take another once the AWX is ready"
)


class Backup(Recording):
    @step()
    def marking(self) -> StepResult:
        """Before anything else, so that a resource which comes back is known for what it is."""
        return StepResult([] if self._result else self._provenance.marking())

    @step()
    def conclusion(self) -> StepResult:
        """Asks nothing of the spec or the AWX, so that work which is done is always recorded."""
        changes = self._provenance.marking() if self._is_finished else self._recording_of_job()
        if other_client := self._changing_client():
            return StepResult([*changes, *other_client])
        has_tried = self._jobs or condition(self._resource, "Stalled")
        if self._own_lock and has_tried and all(map(is_finished, self._jobs)):
            changes += [self._own_lock.release(), *self._dropping_carriers()]
        elif self._own_lock and self._gives_way():
            changes += map(retire, self._jobs)
        return StepResult(changes)

    @step()
    def tidying(self) -> StepResult:
        if not self._is_finished:
            return StepResult()
        release = [self._own_lock.release()] if self._own_lock else []
        tidying = self._tidying(but="upload" if self._provenance.record.unsent else "")
        return StepResult([*tidying, *self._leftovers(), *release], hook=self._hook())

    @step()
    def status(self) -> StepResult:
        if not self._result:
            return StepResult(status={"progress": self._progress()})
        return StepResult(status=self._result | {"progress": None})

    @step()
    def verdict(self) -> StepResult:
        """A finished backup never runs again."""
        return StepResult(findings=self._flaws(), ends_role=self._is_finished)

    def _flaws(self) -> list[Finding]:
        if has_lost_result(self._provenance.backup):
            message = (
                "This backup was begun before, and its resource has come back without the result. A dump of "
                "today must not pass for it, so delete it and make a new one. If it had finished, a restore "
                "can name its folder in backup_dir; to keep that, first set clean_backup_on_delete to false"
            )
            return [stalled("ResultLost", message)]
        if flaw := re.fullmatch(r"([A-Z][A-Za-z]{1,40}): (.+)", self._provenance.record.flaw):
            return [stalled(flaw[1], f"The backup is kept, but is not good: {flaw[2]}")]
        if self._result.get("verified") is not False:
            return self._sending_findings()
        cause = self._provenance.record.verification.removeprefix("failed").strip(": .")
        message = f"The backup is kept, but did not restore into a scratch server: {cause}. Take another"
        return [stalled("VerificationFailed", message)]

    @step()
    def input_findings(self) -> StepResult:
        spec, warnings = self._parsed
        self._check_claim_namespace()
        self._check_files_name()
        awx = self._awx
        if spec.postgres_skip_data and awx.inputs.managed_database:
            raise InvalidSpec("postgres_skip_data", "only an external database can be left out")
        if spec.backup_pvc and not spec.create_backup_pvc and not self._claim(spec.backup_pvc):
            raise backup_claim.missing_claim(spec.backup_pvc)
        self._check_s3_secret(spec.s3)
        self._check_keys(self._place, to_seal=True)
        # Until it is installed, the Secrets that it lacks are still to come.
        return StepResult(findings=[*warnings, *(self._readiness() or take_snapshot(awx, self._cluster)[1])])

    @step()
    def locking(self) -> StepResult:
        stands_back = self._ticket or self._backup.has_failed or self._lost_reports() or self._gives_way()
        # The lock may have become free since the inputs were checked.
        return StepResult(
            [*self._labelling(), *([] if stands_back or self._readiness() else self._taking_lock())]
        )

    @step()
    def lock_findings(self) -> StepResult:
        if self._backup.has_failed:
            return StepResult()
        if self._ticket:
            gone = stalled("Conflict", "The restore that this backup was for has ended without it; delete it")
            return StepResult(findings=list(filter(None, [self._lost_reports() if self._has_turn else gone])))
        trouble = self._lost_reports() or self._gives_way()
        return StepResult(findings=[trouble] if trouble else self._readiness() or self._waiting_for_lock())

    @step()
    def work(self) -> StepResult:
        series = self._backup
        if not self._has_turn:
            return StepResult(series.changes() if series.has_failed else [])
        # A Job keeps the files that it began with, but none of its pods can start without them.
        has_files = series.current and self._lasting("Secret", self._files_name)
        files = [] if has_files else list(map(apply, self._files))
        claim = backup_claim.providing(
            self._claim_name, self._claim(self._claim_name), self._labels, self._spec
        )
        packing = self._packer.changes() if self._packer and not series.has_failed else []
        return StepResult([*claim, *files, *series.changes(), *packing])

    @step()
    def projects(self) -> StepResult:
        """They are packed while the dump is made, and handed to its container."""
        job, packer = self._backup.current, self._packer
        target = job and self._diagnosis.pod_running(job, DUMP_CONTAINER)
        if not packer or not target:
            return StepResult()
        if source := packer.running(WAITING):
            return StepResult(findings=carry(self._cluster, source, target, DUMP_CONTAINER))
        return StepResult(
            findings=packer.findings("packing the manual projects"), next_run_within=PROGRESS_SECONDS
        )

    @step()
    def work_findings(self) -> StepResult:
        return StepResult(
            findings=self._backup.findings("BackingUp", f"backing up AWX {self._awx_name}"),
            next_run_within=PROGRESS_SECONDS,
        )

    @property
    def _is_finished(self) -> bool:
        return bool(self._result) or has_lost_result(self._provenance.backup)

    @property
    def _ticket(self) -> str:
        """Of the lock of the restore that has asked for this backup."""
        return annotation(self._resource, UNDER_ANNOTATION)

    @property
    def _has_turn(self) -> bool:
        lock = self._lock
        is_lent = lock and lock.ticket == self._ticket and lock.phase is Restoring.STOPPING
        return bool(self._own_lock or is_lent)

    def _hook(self) -> Hook | None:
        backup, record = self._provenance.backup, self._provenance.record
        if not record.hookIsDue or Point.AFTER_BACKUP not in self.hooked:
            return None
        problem = next((flaw.message for flaw in self._flaws()), "")
        facts = {"awx": self._awx_name, "good": not problem, "problem": problem, "status": self._result}
        return Hook(Point.AFTER_BACKUP, facts, record.saving(backup, hookIsDue=False))

    @cached_property
    def _backup(self) -> JobSeries:
        awx, place = self._awx, self._place
        files = [name_of(item) for item in reversed(self._files)]
        job = self._awx_jobs(place.s3).backup(
            place,
            awx.resource["metadata"]["uid"],
            files,
            awx.state.migrated,
            int(time.time()),
            has_projects=bool(self._packer),
        )
        notes = {
            PLACE_ANNOTATION: place.model_dump_json(),
            FLAW_ANNOTATION: self._known_flaw,
            UNSENT_ANNOTATION: "true" if self._spec.is_bucket_undecided else "",
        }
        job["metadata"]["annotations"] |= present(**notes)
        return self._series(job)

    @cached_property
    def _packer(self) -> Carrier | None:
        instance = self._awx.instance
        # These touch only the database, and AWX is down until their backup ends.
        is_for_data = label(self._resource, BEFORE_LABEL) in set(Occasion) - {Occasion.RESTORE}
        claim = None if self._spec.skip_projects or is_for_data else self._claim(instance.projects_claim)
        if not claim or is_blank(claim):
            return None
        image, node = (
            self._awx.state.migrated or instance.images.awx,
            projects_node(instance, self._cluster),
        )
        return Carrier(ProjectPods(self._awx_jobs(None)).packing(image, node), self._diagnosis)

    @property
    def _client_major(self) -> int:
        with suppress(Stalled):  # An upload goes on without the AWX.
            return max(super()._client_major, self._awx.server_major)
        return super()._client_major

    @property
    def _known_flaw(self) -> str:
        return "" if self._awx.state.migrated or self._spec.postgres_skip_data else _UNMIGRATED

    def _leftovers(self) -> list[Change]:
        """Jobs that came back with the resource have no owner."""
        maker = self._provenance.record.uid
        if maker in ("", self._uid):
            return []
        jobs = self._cluster.read([labelled("Job", {OPERATION_LABEL: maker})])[0]
        return [retire(job) for job in jobs if not is_retired(job)]

    def _gives_way(self) -> Finding | None:
        """Its trouble, if it is stalled while others wait. It stays so until one of them has the lock."""
        found = condition(self._resource, "Stalled")
        if not found or any(map(self._diagnosis.is_working, self._jobs)):
            return None
        if not self._queue and not (self._awx_resource and is_waiting(self._awx_resource)):
            return None
        if self._lock and not self._own_lock:
            return None
        # Two that cannot start would pass the lock back and forth, so each try keeps it for longer.
        for job in (job for job in self._jobs if not is_retired(job)):
            if age_of(job) < min((age_of(self._resource) - age_of(job)) / 2, timedelta(minutes=10)):
                return None
        return stalled(found["reason"], found.get("message") or "See the earlier Events")

    @cached_property
    def _files(self) -> list[Object]:
        awx = self._awx
        manifest = Manifest(
            backup_uid=self._uid,
            origin=origin_of(self._resource, self._cluster),
            awx_name=self._awx_name,
            awx_version=awx.state.version,
            awx_image=awx.state.migrated,
            operator_version=self._environment.operator_version,
            flaw=self._known_flaw,
        )
        files = take_snapshot(awx, self._cluster)[0].for_job(manifest)
        return parcel.packed(self._files_name, self._labels, files)

    def _readiness(self) -> list[Finding]:
        awx, subject = self._awx, f"AWX {self._awx_name}"
        if self._own_lock or self._is_behind_an_operation:
            return []
        if annotation(awx.resource, AWAITS_ANNOTATION) or not (
            awx.state.version or awx.state.migrated or awx.status.image
        ):
            return waiting_for(awx.resource, f"Waiting for {subject} to be installed")
        # Upstream's migration, and one that came back, run without the lock.
        is_migrating = self._lock or any(not is_finished(job) for job in awx.migration_jobs)
        # After a restore, or on another database, the installer has yet to take it.
        will_migrate = self._known_flaw and not (trouble_of(awx.resource) or awx.spec.idle_deployment)
        # Between two Jobs of a change the lock is free, but the state does not yet tell what the data is.
        is_changing = awx.state.change.purpose is Purpose.KEY and awx.state.change.phase is Changing.WORKING
        if (
            is_migrating
            or is_changing
            or will_migrate
            or is_waiting(awx.resource)
            or awx.state.upgrade == Upgrading.COPYING
        ):
            return waiting_for(awx.resource, f"Waiting for the migration of {subject} to end")
        if awx.lacks_server:
            return waiting_for(awx.resource, f"Waiting for the database of {subject} to run")
        return []
