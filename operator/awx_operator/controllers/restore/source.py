"""The first steps of the restore role: its inputs, and the check of its backup."""

from functools import cached_property

from awx_operator.archive import restore_ledger
from awx_operator.core.cluster import read_one
from awx_operator.core.findings import Finding, InvalidSpec, Stalled
from awx_operator.core.objects import Object, annotation, label, name_of
from awx_operator.instance.lock import AWAITS_ANNOTATION, kept_name
from awx_operator.instance.ownership import OPERATOR_VERSION, PART_OF, in_the_way
from awx_operator.instance.survey import has_usable_name
from awx_operator.manifests.names import Names
from awx_operator.manifests.operation_pods import OPERATION_LABEL
from awx_operator.manifests.parts import checksum, label_value
from awx_operator.spec.backup import RestoreSpec
from awx_operator.spec.parse import parse_spec
from awx_operator.workflow.backup_source import BackupSource
from awx_operator.workflow.steps import StepResult, step

_SOURCE_FIELDS = ("deployment_name", "backup_name", "backup_pvc", "backup_dir", "s3", "postgres_skip_data")
_LATER_FIELDS = ("encryption_secret", "skip_projects")
_OWN_MANAGER = "ansible-operator"


class RestoreSource(BackupSource):
    kind = "AWXRestore"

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
        return StepResult(findings=[*warnings, *self._source_findings()])

    @step()
    def labelling(self) -> StepResult:
        return StepResult([] if self._was_begun_elsewhere else self._labelling())

    @step()
    def check(self) -> StepResult:
        return self._checking()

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
        return any(
            self._claim(names.database_claim) for names in Names(self._awx_name).by_postgres_major.values()
        )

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
    def _overrides(self) -> Object:
        return self._spec.spec_overrides

    @property
    def _source(self) -> str:
        """A checksum of what is restored, and where to."""
        overrides = self._given.get("spec_overrides")
        database = overrides.get("postgres_configuration_secret") if isinstance(overrides, dict) else None
        # Only where they are set, since a lock that an earlier operator took has its checksum.
        later = [{field: value} for field in _LATER_FIELDS if (value := self._given.get(field))]
        return checksum(self._uid, database, [*map(self._given.get, _SOURCE_FIELDS), *later])
