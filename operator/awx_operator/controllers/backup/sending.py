"""The upload of a backup that was made before its spec said whether the copy is to be sealed."""

from functools import cached_property

from awx_operator.controllers.backup.base import BackupSteps
from awx_operator.core.findings import Finding, Stalled, stalled
from awx_operator.core.objects import Object, present
from awx_operator.manifests.operation_pods import Place
from awx_operator.spec.backup import S3
from awx_operator.workflow.hooks import Point
from awx_operator.workflow.job_series import JobSeries
from awx_operator.workflow.steps import StepResult, step

_UNDECIDED = stalled(
    "EncryptionUndecided",
    "The backup is on its claim, but is not uploaded, since it holds the key to every credential. Name a key "
    "in s3.encryption_secret, or set s3.encryption to none to upload it readable",
)


def copy_status(s3: S3 | None, folder: str, uid: str) -> Object:
    if not s3:
        return {}
    return {
        "s3URL": f"s3://{s3.location(folder)}-{uid.partition('-')[0]}",
        "sealed": bool(s3.encryption_secret),
    }


class Sending(BackupSteps):
    @step()
    def sending(self) -> StepResult:
        record, result = self._provenance.record, self._result
        if not record.unsent or self._obstacle_to_sending():
            return StepResult()
        if self._place.s3 and not self._upload.complete:
            return StepResult(self._upload.changes())
        is_good = not record.flaw and result.get("verified") is not False
        status = result | copy_status(self._place.s3, result["backupDirectory"], self._uid)
        status |= present(completionTime=record.unsent if is_good else None)
        return StepResult(
            [self._provenance.recording(status, unsent="", hookIsDue=Point.AFTER_BACKUP in self.hooked)]
        )

    def _sending_findings(self) -> list[Finding]:
        if not self._provenance.record.unsent:
            return []
        if obstacle := self._obstacle_to_sending():
            return [obstacle]
        return self._upload.findings("BackingUp", "uploading the backup") if self._place.s3 else []

    def _obstacle_to_sending(self) -> Finding | None:
        if not self._provenance.is_original:
            return stalled(
                _UNDECIDED.reason, "The backup is on its claim, and was never uploaded; take another"
            )
        try:
            self._check_s3_secret(self._place.s3)
            self._check_keys(self._place, to_seal=True)
        except Stalled as problem:
            return problem.finding
        return _UNDECIDED if self._spec.is_bucket_undecided else None

    @property
    def _place(self) -> Place:
        spec = self._spec
        return Place(
            claim=self._result.get("backupClaim") or self._claim_name,
            s3=None if spec.is_bucket_undecided else spec.bucket,
            encryption_secret=spec.encryption_secret,
        )

    @cached_property
    def _upload(self) -> JobSeries:
        return self._series(self._volume_jobs(self._place.s3, {}).upload(self._place))
