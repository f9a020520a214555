"""How a restore or a drill finds its backup, has it checked, and fetches its small files."""

import itertools
from collections.abc import Mapping
from functools import cached_property

from awx_operator.archive import parcel
from awx_operator.archive.record import record_of, result_of
from awx_operator.archive.restore_checks import DumpFacts
from awx_operator.core.changes import create
from awx_operator.core.cluster import read_one
from awx_operator.core.findings import Finding, InvalidSpec, Stalled, stalled, waiting, warning
from awx_operator.core.objects import Object, annotation, name_of
from awx_operator.diagnosis.resources import trouble_of
from awx_operator.manifests.backup_files import FACTS, MANIFEST, SAVED_FILES, Manifest
from awx_operator.manifests.operation_jobs import OFFER_CONTAINER, OFFER_PATH, PIECE_BYTES
from awx_operator.manifests.operation_pods import Place
from awx_operator.spec.backup import BackupSpec, FromBackup, folder_path
from awx_operator.spec.parse import parse_spec
from awx_operator.workflow.backup_claim import missing_claim
from awx_operator.workflow.job_series import JobSeries, retire
from awx_operator.workflow.operation import Operation
from awx_operator.workflow.steps import StepResult

_SOURCE_ANNOTATION = "awx.ansible.com/source"


class BackupSource(Operation):
    prefers_bucket = False

    @property
    def _spec(self) -> FromBackup:
        raise NotImplementedError

    @property
    def _source(self) -> str:
        """A checksum of the fields that, when they change, make the check void."""
        raise NotImplementedError

    @property
    def _overrides(self) -> Mapping[str, object]:
        return {}

    @property
    def _given(self) -> Object:
        return self._resource.get("spec") or {}

    def _source_findings(self) -> list[Finding]:
        """Raises Stalled."""
        if not self._files and (unfinished := self._unfinished_backup()):
            return [unfinished]
        if self._place.claim and not self._own_lock and not self._claim(self._place.claim):
            raise missing_claim(self._place.claim)
        self._check_s3_secret(self._place.s3)
        self._check_keys(self._place, to_seal=False)
        return []

    def _checking(self) -> StepResult:
        if self._files:
            return StepResult([retire(job) for job in self._jobs_for("check")])
        if other_client := self._changing_client():
            return StepResult(other_client, again=True)
        series = self._check
        pod = series.current and self._diagnosis.pod_running(series.current, OFFER_CONTAINER)
        if not pod:
            return StepResult(series.changes())
        files = {name: self._offered(pod, name) for name in (*SAVED_FILES, MANIFEST, FACTS)}
        is_sealed = DumpFacts.read(files[FACTS].decode(errors="replace")).is_sealed
        sealed_by = Manifest.read(files).backup_uid if is_sealed else ""
        files["place"] = self._place.model_copy(update={"sealed_by": sealed_by}).model_dump_json().encode()
        kept = parcel.packed(self._files_name, self._labels, files, **{_SOURCE_ANNOTATION: self._source})
        return StepResult(
            [*self._dropping_files(), *map(create, kept), *map(retire, self._jobs_for("check"))]
        )

    def _offered(self, pod: str, name: str) -> bytes:
        pieces: list[bytes] = []
        for piece in itertools.chain([name], (f"{name}.{number}" for number in itertools.count(1))):
            pieces.append(self._cluster.exec_output(pod, OFFER_CONTAINER, ["cat", f"{OFFER_PATH}/{piece}"]))
            if len(pieces[-1]) < PIECE_BYTES:
                break
        return b"".join(pieces)

    def _check_progress(self) -> list[Finding]:
        if not self._check.complete:
            return self._check.findings("CheckingBackup", "checking the backup")
        problem = "The Job that checks the backup ended without handing over its files"
        return [stalled("JobFailed", f"{problem}; recreate this resource on a node that runs containers")]

    def _seal_warnings(self) -> list[Finding]:
        if not self._place.keys or self._dump.is_sealed:
            return []
        return [
            warning(
                "NotSealed", "The backup is not sealed, so the key cannot show that nobody has changed it"
            )
        ]

    @cached_property
    def _files(self) -> dict[str, bytes]:
        """The backup's small files, once it has passed its check."""
        live = self._files_secret
        is_current = live and annotation(live, _SOURCE_ANNOTATION) == self._source
        return parcel.unpacked(live, self._cluster) if live and is_current else {}

    @cached_property
    def _manifest(self) -> Manifest:
        return Manifest.read(self._files)

    @cached_property
    def _dump(self) -> DumpFacts:
        return DumpFacts.read(self._files[FACTS].decode(errors="replace"))

    @property
    def _client_major(self) -> int:
        return max(super()._client_major, self._manifest.client_major)

    @property
    def _key_names(self) -> list[str]:
        return [self._place.keys]

    @cached_property
    def _backup(self) -> Object | None:
        spec = self._spec
        if not spec.backup_name or (spec.backup_dir and (spec.backup_pvc or spec.s3)):
            return None
        if found := read_one(self._cluster, "AWXBackup", spec.backup_name):
            return found
        advice = "correct backup_name, or give backup_dir with backup_pvc or s3"
        raise Stalled("BackupMissing", f"There is no AWXBackup {spec.backup_name}; {advice}")

    def _unfinished_backup(self) -> Finding | None:
        backup = self._backup
        if not backup or result_of(backup):
            return None
        return trouble_of(backup) or waiting("WaitingForBackup", f"Waiting for AWXBackup {name_of(backup)}")

    @cached_property
    def _place(self) -> Place:
        """On a claim or in a bucket, never both."""
        if self._files:
            return Place.model_validate_json(self._files["place"])
        spec, made = self._spec, result_of(self._backup) if self._backup else {}
        try:
            folder = spec.backup_dir or folder_path(made.get("backupDirectory", ""))
        except ValueError:
            raise InvalidSpec("backup_name", "give it, or backup_dir with backup_pvc or s3") from None
        claim, s3 = spec.backup_pvc or made.get("backupClaim", ""), spec.bucket
        makers = (self._backup or {}).get("spec") or {}
        if self._backup and made.get("s3URL") and (s3 or self.prefers_bucket or not self._claim(claim)):
            theirs = parse_spec(BackupSpec, self._backup)[0].bucket
            s3 = s3 or (None if spec.backup_pvc else theirs)
            if s3 and theirs:
                keys = spec.bucket.encryption_secret if spec.bucket else spec.encryption_secret
                s3 = s3.model_copy(update={"encryption_secret": keys or theirs.encryption_secret})
        if s3 and made.get("s3URL") and not spec.backup_dir:
            folder = folder_path(made["s3URL"].rpartition("/")[2])
        if s3 and spec.backup_pvc:
            raise InvalidSpec("backup_pvc", "give it or s3, not both")
        if s3:
            is_sealed = made.get("sealed") and not spec.backup_dir
            sealed_by = record_of(self._backup).uid if self._backup and is_sealed else ""
            return Place(s3=s3.model_copy(update={"encryption": None}), folder=folder, sealed_by=sealed_by)
        if not claim:
            raise InvalidSpec("backup_dir", "it needs backup_pvc or s3 beside it")
        keys = spec.encryption_secret or str(makers.get("encryption_secret") or "")
        return Place(claim=claim, folder=folder, encryption_secret=keys)

    @cached_property
    def _check(self) -> JobSeries:
        job = self._volume_jobs(self._place.s3, self._overrides).check(self._place)
        return self._series(job, self._source)
