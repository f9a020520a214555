"""The result of a backup, as its Job reports it."""

from datetime import UTC, datetime
from functools import cached_property

from awx_operator.archive.record import FOLDER_FORMAT
from awx_operator.controllers.backup.sending import Sending, copy_status
from awx_operator.core.changes import Change, amend
from awx_operator.core.findings import Finding, stalled
from awx_operator.core.objects import (
    Object,
    annotation,
    name_of,
    present,
    timestamp,
)
from awx_operator.manifests.operation_jobs import STARTED_ANNOTATION
from awx_operator.manifests.operation_pods import Place
from awx_operator.workflow.hooks import Point
from awx_operator.workflow.job_series import RETRY_SECONDS, retire

PLACE_ANNOTATION = "awx.ansible.com/place"
FLAW_ANNOTATION = "awx.ansible.com/flaw"
UNSENT_ANNOTATION = "awx.ansible.com/unsent"
_PROMPT_QUESTIONS = 3


class Recording(Sending):
    @cached_property
    def _done_job(self) -> Object | None:
        return next(filter(self._diagnosis.has_done_its_work, self._jobs_for("backup")), None)

    @property
    def _times_asked_again(self) -> int:
        return self._provenance.record.askedAgain

    def _asking_again(self, job: Object) -> list[Change]:
        """Only its pod knew the folder, which may be an earlier Job's. Another finds it by its manifest."""
        if self._times_asked_again < _PROMPT_QUESTIONS:
            backup, record = self._provenance.backup, self._provenance.record
            return [record.saving(backup, askedAgain=self._times_asked_again + 1), retire(job)]
        return [amend(job, spec={"ttlSecondsAfterFinished": RETRY_SECONDS})]

    def _lost_reports(self) -> Finding | None:
        job = self._done_job
        if not job or self._times_asked_again < _PROMPT_QUESTIONS or self._diagnosis.report(job) is not None:
            return None
        return stalled(
            "JobFailed",
            f"The backup is made, but the pods of Job {name_of(job)} keep being deleted before they have "
            "told its folder; let finished pods stay for a minute",
        )

    def _recording_of_job(self) -> list[Change]:
        job = self._done_job
        if job is None:
            return []
        report = self._diagnosis.report(job)
        if report is None:
            return self._asking_again(job)
        place = Place.model_validate_json(annotation(job, PLACE_ANNOTATION))
        started = datetime.fromtimestamp(int(annotation(job["spec"]["template"], STARTED_ANNOTATION)), UTC)
        folder, verification = (
            report.get("folder") or started.strftime(FOLDER_FORMAT),
            report.get("verification"),
        )
        verified = verification == "passed" if verification else None
        # The folder may be an earlier Job's, and then its manifest is right.
        flaw = report.get("flaw", "") if "folder" in report else annotation(job, FLAW_ANNOTATION)
        ended = job["status"].get("completionTime") or timestamp(datetime.now(UTC))
        unsent = ended if annotation(job, UNSENT_ANNOTATION) else ""
        status = present(
            backupClaim=place.claim,
            backupDirectory=folder,
            **copy_status(place.s3, folder, self._uid),
            sizeBytes=int(report["bytes"]) if "bytes" in report else None,
            backupPostgres=False if report.get("bytes") == "0" else None,
            verified=verified,
            completionTime=None if verified is False or flaw or unsent else ended,
        )
        notes = present(
            verification=verification,
            flaw=flaw,
            unsent=unsent,
            hookIsDue=Point.AFTER_BACKUP in self.hooked or None,
        )
        return [self._provenance.recording(status, **notes)]
