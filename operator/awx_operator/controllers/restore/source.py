"""The first steps of the restore role: finding the backup, checking it, and fetching its small files."""

from functools import cached_property

from awx_operator.archive import restore_ledger
from awx_operator.archive.record import result_of
from awx_operator.archive.restore_checks import DumpFacts
from awx_operator.core.changes import create
from awx_operator.core.cluster import ClusterForWork, read_one
from awx_operator.core.findings import Finding, InvalidSpec, Stalled, waiting
from awx_operator.core.objects import Object, annotation, label, name_of, secret_values
from awx_operator.diagnosis.resources import trouble_of
from awx_operator.instance.lock import AWAITS_ANNOTATION, kept_name
from awx_operator.instance.ownership import OPERATOR_VERSION, PART_OF, in_the_way
from awx_operator.instance.survey import has_usable_name
from awx_operator.manifests.backup_files import MANIFEST, SAVED_FILES
from awx_operator.manifests.names import Names
from awx_operator.manifests.operation_jobs import OFFER_CONTAINER, OFFER_PATH, OPERATION_LABEL, Place
from awx_operator.manifests.parts import checksum, label_value, secret
from awx_operator.spec.backup import BackupSpec, RestoreSpec, folder_path
from awx_operator.spec.parse import parse_spec
from awx_operator.workflow.backup_claim import missing_claim
from awx_operator.workflow.job_series import JobSeries, retire
from awx_operator.workflow.operation import Operation
from awx_operator.workflow.steps import StepResult, step

_FILES = (*SAVED_FILES, MANIFEST, "dump.txt")
_SOURCE_FIELDS = ("deployment_name", "backup_name", "backup_pvc", "backup_dir", "s3", "postgres_skip_data")
_SOURCE_ANNOTATION = "awx.ansible.com/source"
_OWN_MANAGER = "ansible-operator"


class RestoreSource(Operation):
    kind = "AWXRestore"
    _cluster: ClusterForWork

    @step()
    def input_findings(self) -> StepResult:
        spec, warnings = self._parsed
        if not has_usable_name({"metadata": {"name": spec.deployment_name}}):
            raise InvalidSpec(
                "deployment_name", "an AWX's name needs a letter first, no dots and at most 63 characters"
            )
        self._check_claim_namespace()
        self._check_names()
        if self._has_data_to_lose:
            self._refuse_repeat()
        if not self._files and (unfinished := self._unfinished_backup()):
            return StepResult(findings=[*warnings, unfinished])
        if self._place.claim and not self._own_lock and not self._claim(self._place.claim):
            raise missing_claim(self._place.claim)
        self._check_s3_secret(self._place.s3)
        return StepResult(findings=warnings)

    @step()
    def labelling(self) -> StepResult:
        return StepResult([] if self._was_begun_elsewhere else self._labelling())

    @step()
    def check(self) -> StepResult:
        if self._files:
            return StepResult([retire(job) for job in self._jobs_for("check")])
        series = self._check
        pod = series.current and self._diagnosis.pod_running(series.current, OFFER_CONTAINER)
        if not pod:
            return StepResult(series.changes())
        files = {
            name: self._cluster.exec_output(pod, OFFER_CONTAINER, ["cat", f"{OFFER_PATH}/{name}"])
            for name in _FILES
        }
        kept = secret(
            self._files_name, self._labels, files | {"place": self._place.model_dump_json().encode()}
        )
        kept["metadata"]["annotations"] = {_SOURCE_ANNOTATION: self._source}
        return StepResult([*self._dropping_files(), create(kept), *map(retire, self._jobs_for("check"))])

    def _check_names(self) -> None:
        self._check_files_name()
        restore_ledger.check_name_is_free(self._cluster, self._awx_name)
        kept = read_one(self._cluster, "Secret", kept_name(self._awx_name))
        if kept and not label(kept, OPERATION_LABEL):
            raise in_the_way("Secret", name_of(kept))

    @property
    def _has_data_to_lose(self) -> bool:
        """As far as is known without the backup. A managed database outlives its AWX."""
        if self._awx_resource and not annotation(self._awx_resource, AWAITS_ANNOTATION):
            return True
        return bool(self._claim(Names(self._awx_name).database_claim))

    def _refuse_repeat(self) -> None:
        if self._own_lock or annotation(self._awx_resource, AWAITS_ANNOTATION) == self._name:
            return
        if restore_ledger.was_done_by_another(self._cluster, self._awx_name, self._resource):
            raise Stalled(
                "AlreadyRestored",
                f"A restore of this name has loaded this backup into AWX {self._awx_name} before, so "
                "nothing is done; delete it, or to overwrite the data again, give it another name",
            )
        if self._was_begun_elsewhere:
            raise Stalled(
                "Conflict",
                f"This restore was begun earlier, and AWX {self._awx_name} may have been used since; "
                "to overwrite it, recreate this resource without its labels",
            )

    @property
    def _was_begun_elsewhere(self) -> bool:
        """By upstream's operator, or before it came back: each operator first labels the resource."""
        resource = self._resource
        is_labelled = label(resource, OPERATOR_VERSION) and label(resource, PART_OF) in (
            "",
            label_value(self._name),
        )
        return bool(is_labelled) and not any(
            entry["manager"] == _OWN_MANAGER
            and OPERATOR_VERSION in str(entry.get("fieldsV1"))
            # Velero brings the managers back too.
            and entry.get("time", "") >= resource["metadata"]["creationTimestamp"]
            for entry in resource["metadata"].get("managedFields", [])
        )

    @cached_property
    def _parsed(self) -> tuple[RestoreSpec, list[Finding]]:
        spec, warnings = parse_spec(
            RestoreSpec, self._resource | {"spec": self._given | {"spec_overrides": {}}}
        )
        # References such as {{ ansible_operator_meta.name }} in these are the AWX's to resolve.
        return spec.model_copy(update={"spec_overrides": self._given.get("spec_overrides") or {}}), warnings

    @property
    def _spec(self) -> RestoreSpec:
        return self._parsed[0]

    @property
    def _given(self) -> Object:
        return self._resource.get("spec") or {}

    @property
    def _source(self) -> str:
        """A checksum of what is restored, and where to."""
        overrides = self._given.get("spec_overrides")
        database = overrides.get("postgres_configuration_secret") if isinstance(overrides, dict) else None
        return checksum(self._uid, database, [self._given.get(field) for field in _SOURCE_FIELDS])

    @cached_property
    def _files(self) -> dict[str, bytes]:
        """The backup's small files, once it has passed its check."""
        live = self._files_secret
        return secret_values(live) if live and annotation(live, _SOURCE_ANNOTATION) == self._source else {}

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
        claim, s3 = spec.backup_pvc or made.get("backupClaim", ""), spec.s3
        if self._backup and made.get("s3URL") and not s3 and not spec.backup_pvc and not self._claim(claim):
            s3 = parse_spec(BackupSpec, self._backup)[0].s3
        if s3 and made.get("s3URL") and not spec.backup_dir:
            folder = folder_path(made["s3URL"].rpartition("/")[2])
        if s3 and spec.backup_pvc:
            raise InvalidSpec("backup_pvc", "give it or s3, not both")
        if not s3 and not claim:
            raise InvalidSpec("backup_dir", "it needs backup_pvc or s3 beside it")
        return Place(s3=s3, folder=folder) if s3 else Place(claim=claim, folder=folder)

    @cached_property
    def _check(self) -> JobSeries:
        job = self._volume_jobs(self._place.s3, self._spec.spec_overrides).check(self._place)
        return self._series(job, self._source)

    @cached_property
    def _dump(self) -> DumpFacts:
        return DumpFacts.read(self._files["dump.txt"].decode(errors="replace"))
