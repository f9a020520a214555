"""The steps that delete a backup's files."""

import re
from functools import cached_property

from awx_operator.archive.readers import reader_of
from awx_operator.controllers.backup.base import BackupSteps
from awx_operator.core.findings import Finding, InvalidSpec, Stalled, stalled, waiting, warning
from awx_operator.core.objects import Object, is_finished, name_of
from awx_operator.instance.storage import is_blank
from awx_operator.manifests.operation_jobs import Maker
from awx_operator.manifests.operation_pods import Place
from awx_operator.spec.backup import BackupSpec
from awx_operator.spec.parse import parse_spec
from awx_operator.workflow.job_series import JobSeries
from awx_operator.workflow.steps import StepResult, step

_FOLDER = re.compile(r"/backups/tower-openshift-backup-[-:\d]+")


def _unless_terminating(refusal: str) -> StepResult | None:
    """A namespace that is being deleted takes no Job. Its backups in a bucket are meant to outlive it."""
    return StepResult(ends_role=True) if "is being terminated" in refusal else None


class BackupRemoval(BackupSteps):
    """Without clean_backup_on_delete it reads no other field, so a mistake cannot block a deletion."""

    @step()
    def removal(self) -> StepResult:
        release = [self._own_lock.release()] if self._own_lock and all(map(is_finished, self._jobs)) else []
        try:
            series = self._removal
        except Stalled as problem:
            return StepResult(release, findings=self._judged([problem.finding]), ends_role=True)
        jobs = series.changes() if series and not self._reader() else []
        return StepResult([*release, *jobs], if_refused=_unless_terminating)

    @step()
    def removal_findings(self) -> StepResult:
        return StepResult(findings=self._judged(self._findings()))

    def _judged(self, findings: list[Finding]) -> list[Finding]:
        trouble = next((finding for finding in findings if finding.severity == "stalled"), None)
        if trouble is None:
            return findings
        if not self._result:  # Whatever kept it from being made must not keep it from being deleted.
            return [warning(trouble.reason, f"What this backup has written may be left: {trouble.message}")]
        advice = "To leave the files, set clean_backup_on_delete to false"
        return [stalled(trouble.reason, f"{trouble.message.rstrip('.')}. {advice}")]

    @cached_property
    def _parsed(self) -> tuple[BackupSpec, list[Finding]]:
        """Earlier operators took options for pg_dump that this one refuses."""
        return parse_spec(
            BackupSpec, self._resource | {"spec": self._resource["spec"] | {"pg_dump_suffix": ""}}
        )

    def _findings(self) -> list[Finding]:
        series = self._removal
        if series is None or series.complete:
            return self._files_kept()
        if reader := self._reader():
            return [waiting("Queued", f"Waiting for {reader}, which reads this backup, to finish or go")]
        return [*series.findings("Removing", "deleting the backup's files"), *self._files_kept()]

    def _files_kept(self) -> list[Finding]:
        if not self._cleans or not self._result:
            return []
        job = self._removal and self._removal.current
        is_shared = not self._own_claim or (job and "kept" in (self._diagnosis.report(job) or {}))
        kept = [
            *([self._result["backupDirectory"]] if self._claim_with_files and is_shared else []),
            *([self._result["s3URL"]] if "s3URL" in self._result and not self._owns_copy else []),
        ]
        origin = self._provenance.record.origin.partition("/")[0]
        maker = f"an AWXBackup in namespace {origin}" if origin else "another AWXBackup"
        message = f"This is a copy of {maker}, which may still exist, so these stay: {', '.join(kept)}"
        return [warning("FilesKept", message)] if kept else []

    def _reader(self) -> str:
        return reader_of(self._cluster, self._resource) if self._cleans and self._result else ""

    @property
    def _cleans(self) -> bool:
        return self._resource.get("spec", {}).get("clean_backup_on_delete") is True

    @cached_property
    def _claim_with_files(self) -> Object | None:
        claim = self._claim(self._result.get("backupClaim") or self._claim_name)
        return claim if claim and not is_blank(claim) else None

    @property
    def _own_claim(self) -> str:
        claim, provenance = self._claim_with_files, self._provenance
        return name_of(claim) if claim and (self._owns_copy or provenance.owns_folder_on(claim)) else ""

    @property
    def _owns_copy(self) -> bool:
        return self._provenance.is_at_home or bool(self._provenance.successor_since)

    @property
    def _maker(self) -> Maker:
        provenance, claim = self._provenance, self._claim_with_files
        record = provenance.record
        return Maker(
            uid=record.uid or self._uid,
            dump_bytes=None if record.uid or not record.status.backupDirectory else record.status.sizeBytes,
            origin=record.origin,
            silent_since=provenance.successor_since,
            may_share_claim=bool(claim and not provenance.owns_folder_on(claim)),
            is_copy=not self._owns_copy,
        )

    @cached_property
    def _removal(self) -> JobSeries | None:
        if not self._cleans:
            return None
        folder, claim = str(self._result.get("backupDirectory", "")), self._own_claim
        if folder and not _FOLDER.fullmatch(folder):
            raise Stalled(
                "InvalidSpec", f"status.backupDirectory: {folder[:80]!r} is not one backup's folder"
            )
        s3, copy = (self._spec.s3, self._result.get("s3URL")) if self._owns_copy else (None, None)
        if copy and not (s3 and re.fullmatch(rf"s3://{re.escape(s3.location(folder))}-[0-9a-f]{{8}}", copy)):
            raise InvalidSpec("s3", f"it no longer leads to {copy}; put it back")
        place = Place(claim=claim, folder=folder, s3=s3 if copy or (claim and not folder) else None)
        if not place.claim and not place.s3:
            return None
        return self._series(self._volume_jobs(place.s3, {}).removal(place, copy or "", self._maker))
