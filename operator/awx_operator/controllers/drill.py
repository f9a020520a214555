"""The steps of the drill role. A drill takes no lock, since it touches nothing of the AWX's."""

from dataclasses import asdict
from datetime import UTC, datetime
from functools import cached_property

from awx_operator.archive.proof import Proof
from awx_operator.core.changes import Change, apply, remove
from awx_operator.core.cluster import read_one
from awx_operator.core.findings import Finding, InvalidSpec, Stalled, stalled, waiting
from awx_operator.core.objects import Object, condition, created_at, name_of, owned_by, present, timestamp
from awx_operator.diagnosis.workloads import without_advice
from awx_operator.instance.ownership import in_the_way
from awx_operator.manifests.backup_files import CORE_ENTRIES, Snapshot, damaged
from awx_operator.manifests.drill_job import DRILL, DrillJob, drill_files
from awx_operator.manifests.instance import Instance, image_fields
from awx_operator.manifests.parts import checksum, secret, shortened
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.drill import DrillSpec
from awx_operator.spec.images import pair_problems
from awx_operator.spec.parse import parse_spec
from awx_operator.workflow.backup_source import BackupSource
from awx_operator.workflow.job_series import JobSeries
from awx_operator.workflow.operation import PROGRESS_SECONDS
from awx_operator.workflow.steps import StepResult, step

# These are a drill's answer. Any other trouble says nothing about the backup, and the drill is tried again.
_VERDICTS = (
    *("BackupMissing", "BackupDamaged", "BackupTooNew", "WrongEncryptionKey"),
    *("WrongKey", "MigrationFailed", "DrillFailed"),
)
_FIGURES = {
    "rows": "rows",
    "credentials": "credentials",
    "migrations": "migrations",
    "migration_seconds": "migrationSeconds",
}
_SOURCE_FIELDS = ("backup_name", "backup_pvc", "backup_dir", "s3", "encryption_secret")
_TOO_SLOW = "The drill did not end within its timeout"
# Where a dump's manifest does not tell the size of its database.
_USUAL_COMPRESSION = 10


class Drill(BackupSource):
    kind = "AWXDrill"
    prefers_bucket = True

    @step()
    def conclusion(self) -> StepResult:
        if self._result:
            return StepResult([*self._tidying(), *map(remove, filter(None, [self._settings]))])
        if (job := next(iter(self._jobs_for(DRILL)), None)) and self._files:
            report = self._diagnosis.has_done_its_work(job) and self._diagnosis.report(job)
            if report and self._drill.current:
                figures = {field: int(report[key]) for key, field in _FIGURES.items() if key in report}
                return StepResult(self._ending(None, **figures), again=True)
        return StepResult(self._ending(failure), again=True) if (failure := self._failure()) else StepResult()

    @step()
    def status(self) -> StepResult:
        """A finished drill never runs again."""
        failure = self._record.get("failure")
        return StepResult(
            status=self._result | {"progress": None if self._result else self._progress()},
            findings=[stalled(failure["reason"], failure["message"])] if failure else [],
            ends_role=bool(self._result),
        )

    @step()
    def input_findings(self) -> StepResult:
        spec, warnings = self._parsed
        for field, problem in pair_problems(
            {"image": spec.image or "awx", "image_version": spec.image_version}
        ):
            raise InvalidSpec(field, problem)
        if spec.image and not spec.image_version:
            raise InvalidSpec("image_version", "give it beside image")
        self._check_files_name()
        if read_one(self._cluster, "Secret", self._settings_name) and not self._settings:
            raise in_the_way("Secret", self._settings_name)
        return StepResult(self._labelling(), findings=[*warnings, *self._source_findings()])

    @step()
    def check(self) -> StepResult:
        return self._checking()

    @step()
    def work(self) -> StepResult:
        if not self._files:
            return StepResult(findings=self._check_progress())
        saved = self._snapshot.secrets.get(CORE_ENTRIES["secret_key_secret"])
        if not saved:
            raise damaged(f"secrets.yml has no {CORE_ENTRIES['secret_key_secret']}")
        files = drill_files(saved.values.get("secret_key", b""))
        series = self._drill
        # Its pod was deleted with its report, so nothing shows what it has found.
        again = (
            [series.close()]
            if series.complete and series.current and not self._diagnosis.report(series.current)
            else []
        )
        return StepResult(
            [apply(secret(self._settings_name, self._labels, files)), *again, *series.changes()]
        )

    @step()
    def work_findings(self) -> StepResult:
        findings = [*self._seal_warnings(), *self._drill.findings("Drilling", "trying the backup")]
        return StepResult(findings=findings, next_run_within=PROGRESS_SECONDS)

    def _failure(self) -> Finding | None:
        for job in (*self._jobs_for("check"), *self._jobs_for(DRILL)):
            if (condition(job, "Failed") or {}).get("reason") == "DeadlineExceeded" and self._has_run_out(
                job
            ):
                return stalled("DrillFailed", f"{_TOO_SLOW} of {self._spec.timeout}")
            for finding in self._diagnosis.job(job, waiting("Drilling", "")):
                if finding.reason in _VERDICTS:
                    return stalled(finding.reason, without_advice(finding).partition(" failed: ")[2])
        return None

    def _has_run_out(self, job: Object) -> bool:
        """A deadline is also how a Job is ended whose pod has failed beside a container that runs on."""
        return (
            bool(self._files)
            and job["spec"]["activeDeadlineSeconds"] == self._drill.wanted["spec"]["activeDeadlineSeconds"]
        )

    def _ending(self, failure: Finding | None, **figures: int) -> list[Change]:
        now, place = datetime.now(UTC), self._place
        seconds = int((now - created_at(self._resource)).total_seconds())
        is_rehearsal = self._is_rehearsal if self._files else bool(self._spec.image_version)
        status = present(
            passed=not failure,
            source=f"s3://{place.s3.location(place.folder)}" if place.s3 else f"{place.claim}:{place.folder}",
            image=self._image if self._files else "",
            rehearsal=is_rehearsal,
            durationSeconds=seconds,
            completionTime=timestamp(now),
            provenTime="" if failure or is_rehearsal else timestamp(now),
            **figures,
        )
        said = failure and asdict(failure) | {"message": self._cluster.redacted(failure.message)}
        record = self._recording(**present(status=status, failure=said))
        backup = self._spec.backup_name and read_one(self._cluster, "AWXBackup", self._spec.backup_name)
        # With any of these it has tried something else than what the backup's own fields lead to.
        if not backup or is_rehearsal or any(self._given.get(field) for field in _SOURCE_FIELDS[1:]):
            return [record]
        if failure and failure.message.startswith(_TOO_SLOW):  # which must not undo an earlier proof
            return [record]
        proof = Proof(
            of=name_of(backup), time=now.replace(microsecond=0), seconds=seconds, passed=not failure
        )
        return [proof.noting(backup), record]

    @property
    def _result(self) -> Object:
        return dict(self._record.get("status") or {})

    @cached_property
    def _parsed(self) -> tuple[DrillSpec, list[Finding]]:
        return parse_spec(DrillSpec, self._resource)

    @property
    def _spec(self) -> DrillSpec:
        return self._parsed[0]

    @property
    def _source(self) -> str:
        return checksum(self._uid, [self._given.get(field) for field in _SOURCE_FIELDS])

    @property
    def _settings_name(self) -> str:
        return shortened(self._name, "-drill-settings", 253)

    @property
    def _settings(self) -> Object | None:
        live = read_one(self._cluster, "Secret", self._settings_name)
        return live if live and owned_by(live, self._resource) else None

    @cached_property
    def _snapshot(self) -> Snapshot:
        return Snapshot.read(self._files)

    @property
    def _own_image(self) -> str:
        """Upstream's backups record none, and a restore would then go by the saved spec too."""
        try:
            spec = parse_spec(AWXSpec, self._resource | {"spec": self._snapshot.spec})[0]
        except Stalled:
            spec = AWXSpec()
        return self._manifest.awx_image or Instance("", spec, self._environment).images.awx

    @property
    def _image(self) -> str:
        spec, own = self._spec, self._own_image
        repository = spec.image or image_fields(own)["image"].removesuffix("@sha256")
        return f"{repository}:{spec.image_version}" if spec.image_version else own

    @property
    def _is_rehearsal(self) -> bool:
        return self._image != self._own_image

    @cached_property
    def _drill(self) -> JobSeries:
        # Where the AWX is gone, its saved spec tells what its pods need to start.
        parts = self._volume_jobs(self._place.s3, {} if self._awx_resource else self._snapshot.spec)
        size = self._manifest.database_bytes or self._dump.size * _USUAL_COMPRESSION
        job = DrillJob(
            parts,
            self._spec,
            self._place,
            self._settings_name,
            self._image,
            self._dump.migration,
            size,
            self._is_rehearsal,
        )
        return self._series(job.manifest(), checksum(self._source, self._image))
