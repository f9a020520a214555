"""The steps of the backup role. A step may raise Stalled."""

import re
import time
from datetime import UTC, datetime, timedelta
from functools import cached_property

from awx_operator.findings import Finding, InvalidSpec, Stalled, stalled, waiting, warning
from awx_operator.manifests.backup_files import Manifest
from awx_operator.manifests.claims import backup_claim
from awx_operator.manifests.instance import LABEL
from awx_operator.manifests.operation_jobs import STARTED_ANNOTATION, Place
from awx_operator.manifests.parts import present, secret
from awx_operator.plan.cluster import (
    annotation,
    apply,
    condition,
    create,
    delete,
    is_finished,
    name_of,
    patch,
    timestamp,
)
from awx_operator.plan.evidence import age_of
from awx_operator.plan.job_series import RETRY_SECONDS, JobSeries, is_retired, retire
from awx_operator.plan.operation import Operation, restore_using
from awx_operator.plan.others import waiting_for
from awx_operator.plan.snapshot import take_snapshot
from awx_operator.plan.state import COPYING
from awx_operator.plan.storage import differs, is_blank
from awx_operator.plan.turn import AWAITS_ANNOTATION
from awx_operator.spec.backup import BackupSpec, BackupStatus
from awx_operator.spec.base import Object
from awx_operator.spec.parse import parse_spec

_FOLDER_FORMAT = "/backups/tower-openshift-backup-%Y-%m-%d-%H%M%S"
_FOLDER = re.compile(r"/backups/tower-openshift-backup-[-:\d]+")
_PLACE_ANNOTATION = "awx.ansible.com/place"
_PROMPT_QUESTIONS = 3


class _BackupSteps(Operation):
    kind = "AWXBackup"

    @cached_property
    def _parsed(self) -> tuple[BackupSpec, list[Finding]]:
        return parse_spec(BackupSpec, self._resource)

    @property
    def _spec(self) -> BackupSpec:
        return self._parsed[0]

    @property
    def _claim_name(self) -> str:
        return self._spec.backup_pvc or f"{self._awx_name}-backup-claim"

    @cached_property
    def _result(self) -> Object:
        """The status of a backup that is finished, by this operator or by upstream."""
        status = self._resource.get("status") or {}
        if status.get("backupDirectory"):
            return {key: status[key] for key in BackupStatus.model_fields if key in status}
        return dict(self._record.get("status") or {})


class Backup(_BackupSteps):
    def conclusion(self) -> list[Object]:
        """Asks nothing of the spec or the AWX, so that work which is done is always recorded."""
        changes = [] if self._result else self._recording_of_job()
        has_tried = self._jobs or condition(self._resource, "Stalled")
        if self._own_turn and has_tried and all(map(is_finished, self._jobs)):
            changes.append(self._own_turn.end())
        elif self._own_turn and self._gives_way():
            changes += map(retire, self._jobs)
        return changes

    def tidying(self) -> list[Object]:
        return [*self._tidying(), *([self._own_turn.end()] if self._own_turn else [])] if self._result else []

    def is_finished(self) -> bool:
        return bool(self._result)

    def status(self) -> Object:
        if not self._result:
            return {"progress": self._progress()}
        return present(completionTime=self._time_of_upstreams()) | self._result | {"progress": None}

    def result_findings(self) -> list[Finding]:
        if self._result.get("verified") is not False:
            return []
        cause = self._record.get("verification", "failed").removeprefix("failed").strip(": .")
        message = f"The backup is kept, but did not restore into a scratch server: {cause}. Take another"
        return [stalled("VerificationFailed", message)]

    def input_findings(self) -> list[Finding]:
        spec, warnings = self._parsed
        self._check_claim_namespace()
        awx = self._awx
        if spec.postgres_skip_data and awx.inputs.managed_database:
            raise InvalidSpec("postgres_skip_data", "only an external database can be left out")
        if spec.backup_pvc and not spec.create_backup_pvc and not self._claim(spec.backup_pvc):
            raise self._missing_claim(spec.backup_pvc)
        self._check_s3_secret(spec.s3)
        # Until it is installed, the Secrets that it lacks are still to come.
        return [*warnings, *(self._readiness() or take_snapshot(awx, self._cluster)[1])]

    def turn(self) -> list[Object]:
        stands_back = self._backup.has_failed or self._lost_reports() or self._gives_way()
        return [] if stands_back else self._taking_turn()

    def turn_findings(self) -> list[Finding]:
        if self._backup.has_failed:
            return []
        trouble = self._lost_reports() or self._gives_way()
        return [trouble] if trouble else super().turn_findings()

    def work(self) -> list[Object]:
        series = self._backup
        if not self._own_turn:
            return series.changes() if series.has_failed else []
        # A Job keeps the files that it began with, but none of its pods can start without them.
        has_files = series.current and self._lasting("Secret", self._files_name)
        files = [] if has_files else [apply(secret(self._files_name, self._labels, self._files()))]
        return [*self._claim_changes(), *files, *series.changes()]

    def work_findings(self) -> list[Finding]:
        return self._backup.findings("BackingUp", f"backing up AWX {self._awx_name}")

    @cached_property
    def _backup(self) -> JobSeries:
        awx, place = self._awx, Place(claim=self._claim_name, s3=self._spec.s3)
        job = self._awx_jobs(place.s3).backup(
            place, awx.resource["metadata"]["uid"], self._files_name, awx.state.migrated, int(time.time())
        )
        job["metadata"]["annotations"][_PLACE_ANNOTATION] = place.model_dump_json()
        return self._series(job)

    def _gives_way(self) -> Finding | None:
        """Its trouble, if it is stalled while others wait. It stays so until one of them has the turn."""
        found = condition(self._resource, "Stalled")
        if not found or any(map(self._diagnosis.is_working, self._jobs)) or not self._queue:
            return None
        if self._turn and not self._own_turn:
            return None
        # Two that cannot start would pass the turn back and forth, so each try keeps it for longer.
        for job in (job for job in self._jobs if not is_retired(job)):
            if age_of(job) < min((age_of(self._resource) - age_of(job)) / 2, timedelta(minutes=10)):
                return None
        return stalled(found["reason"], found.get("message") or "See the earlier Events")

    def _files(self) -> dict[str, bytes]:
        awx = self._awx
        manifest = Manifest(
            backup_uid=self._uid,
            awx_version=awx.state.version,
            awx_image=awx.state.migrated,
            operator_version=self._environment.operator_version,
        )
        return take_snapshot(awx, self._cluster)[0].files() | {"manifest.yml": manifest.text()}

    def _readiness(self) -> list[Finding]:
        awx, subject = self._awx, f"AWX {self._awx_name}"
        if self._own_turn or self._turn:
            return []
        if annotation(awx.resource, AWAITS_ANNOTATION) or not (awx.state.version or awx.status.image):
            return waiting_for(awx.resource, f"Waiting for {subject} to be installed")
        if any(not is_finished(job) for job in awx.migration_jobs) or awx.state.upgrade == COPYING:
            return waiting_for(awx.resource, f"Waiting for the migration of {subject} to end")
        if awx.lacks_server:
            return waiting_for(awx.resource, f"Waiting for the database of {subject} to run")
        return []

    def _claim_changes(self) -> list[Object]:
        """While it has no volume, a corrected class or size replaces a claim that a backup made."""
        spec = self._spec
        if spec.backup_pvc and not spec.create_backup_pvc:
            return []
        wanted = backup_claim(self._claim_name, self._labels, spec)
        live = self._claim(self._claim_name)
        is_ours = live and live["metadata"].get("labels", {}).get(f"{LABEL}managed-by") == "awx-operator"
        if live and is_ours and is_blank(live) and differs(wanted["spec"], live["spec"]):
            return [
                delete("PersistentVolumeClaim", self._claim_name, owned=False),
                create(wanted, owned=False),
            ]
        return [create(wanted, owned=False)]

    @cached_property
    def _done_job(self) -> Object | None:
        return next(filter(self._diagnosis.has_done_its_work, self._jobs_for("backup")), None)

    @property
    def _times_asked_again(self) -> int:
        return int(self._record.get("askedAgain") or 0)

    def _asking_again(self, job: Object) -> list[Object]:
        """Only its pod knew the folder, which may be an earlier Job's. Another finds it by its manifest."""
        if self._times_asked_again < _PROMPT_QUESTIONS:
            return [self._recording(askedAgain=self._times_asked_again + 1), retire(job)]
        return [patch("Job", name_of(job), spec={"ttlSecondsAfterFinished": RETRY_SECONDS})]

    def _lost_reports(self) -> Finding | None:
        job = self._done_job
        if not job or self._times_asked_again < _PROMPT_QUESTIONS or self._diagnosis.report(job) is not None:
            return None
        return stalled(
            "JobFailed",
            f"The backup is made, but the pods of Job {name_of(job)} keep being deleted before they have "
            "told its folder; let finished pods stay for a minute",
        )

    def _recording_of_job(self) -> list[Object]:
        job = self._done_job
        if job is None:
            return []
        report = self._diagnosis.report(job)
        if report is None:
            return self._asking_again(job)
        place = Place.model_validate_json(annotation(job, _PLACE_ANNOTATION))
        started = datetime.fromtimestamp(int(annotation(job["spec"]["template"], STARTED_ANNOTATION)), UTC)
        folder, verification = (
            report.get("folder") or started.strftime(_FOLDER_FORMAT),
            report.get("verification"),
        )
        verified = verification == "passed" if verification else None
        ended = job["status"].get("completionTime") or timestamp(datetime.now(UTC))
        status = present(
            backupClaim=place.claim,
            backupDirectory=folder,
            s3URL=place.s3 and f"s3://{place.s3.location(folder)}-{self._uid.partition('-')[0]}",
            sizeBytes=int(report["bytes"]) if "bytes" in report else None,
            backupPostgres=False if report.get("bytes") == "0" else None,
            verified=verified,
            completionTime=None if verified is False else ended,
        )
        return [self._recording(status=status, **present(verification=verification))]

    def _time_of_upstreams(self) -> str:
        try:
            named = datetime.strptime(self._result["backupDirectory"], _FOLDER_FORMAT)
        except ValueError:
            return ""
        return "" if "verified" in self._result else timestamp(named.replace(tzinfo=UTC))


class BackupRemoval(_BackupSteps):
    """Without clean_backup_on_delete it reads no other field, so a mistake cannot block a deletion."""

    def removal(self) -> list[Object]:
        turn = [self._own_turn.end()] if self._own_turn and all(map(is_finished, self._jobs)) else []
        series = None if self._reader() else self._removal
        return [*turn, *(series.changes() if series else [])]

    def removal_findings(self) -> list[Finding]:
        try:
            findings = self._findings()
        except Stalled as problem:
            findings = [problem.finding]
        trouble = next((finding for finding in findings if finding.severity == "stalled"), None)
        if trouble is None:
            return findings
        if not self._result:  # Whatever kept it from being made must not keep it from being deleted.
            return [warning(trouble.reason, f"What this backup has written may be left: {trouble.message}")]
        advice = "To leave the files, set clean_backup_on_delete to false"
        return [stalled(trouble.reason, f"{trouble.message.rstrip('.')}. {advice}")]

    def _findings(self) -> list[Finding]:
        series = self._removal
        if series is None or series.complete:
            return []
        if reader := self._reader():
            return [
                waiting(
                    "Queued", f"Waiting for AWXRestore {reader}, which reads this backup, to finish or go"
                )
            ]
        return series.findings("Removing", "deleting the backup's files")

    def _reader(self) -> str:
        return restore_using(self._cluster, self._resource) if self._cleans and self._result else ""

    @property
    def _cleans(self) -> bool:
        return self._resource.get("spec", {}).get("clean_backup_on_delete") is True

    @cached_property
    def _removal(self) -> JobSeries | None:
        if not self._cleans:
            return None
        folder, s3 = str(self._result.get("backupDirectory", "")), self._spec.s3
        if folder and not _FOLDER.fullmatch(folder):
            raise Stalled(
                "InvalidSpec", f"status.backupDirectory: {folder[:80]!r} is not one backup's folder"
            )
        claim = self._claim(self._result.get("backupClaim") or self._claim_name)
        claim_name = name_of(claim) if claim and not is_blank(claim) else ""
        copy = self._result.get("s3URL")
        if copy and not (s3 and re.fullmatch(rf"s3://{re.escape(s3.location(folder))}-[0-9a-f]{{8}}", copy)):
            raise InvalidSpec("s3", f"it no longer leads to {copy}; put it back")
        place = Place(claim=claim_name, folder=folder, s3=s3 if copy or (claim_name and not folder) else None)
        if not place.claim and not place.s3:
            return None
        return self._series(self._volume_jobs(place.s3, {}).removal(place, copy or ""))
