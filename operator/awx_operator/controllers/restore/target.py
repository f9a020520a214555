"""The AWX that a restore will leave behind: whether it could run, and its making if it is absent."""

from functools import cached_property

from awx_operator.archive import restore_checks, restore_ledger
from awx_operator.archive.restoration import Restoration
from awx_operator.archive.safety import ROLLBACK_LABEL
from awx_operator.archive.surroundings import Homecoming
from awx_operator.controllers.restore.copying import copy_marks
from awx_operator.controllers.restore.source import RestoreSource
from awx_operator.core.changes import Change, amend, create, patch, replacing
from awx_operator.core.findings import InvalidSpec, Stalled, warning
from awx_operator.core.objects import Object, annotation, label, manifest, present
from awx_operator.instance import preflight
from awx_operator.instance.database_place import TENANT_ANNOTATION, other_user
from awx_operator.instance.lock import AWAITS_ANNOTATION
from awx_operator.instance.phases import (
    Restoring,
)
from awx_operator.instance.situation import Situation
from awx_operator.manifests.backup_files import Snapshot
from awx_operator.manifests.instance import Instance, image_tag
from awx_operator.manifests.parts import checksum
from awx_operator.spec.awx import AWXSpec
from awx_operator.workflow.steps import StepResult, step

# On an AWX that awaits its restore: a checksum of the spec that it was given, so that a user's edit stays.
GIVEN_ANNOTATION = "awx.ansible.com/restored-spec"


class RestoreTarget(RestoreSource):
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

    @property
    def _is_rollback(self) -> bool:
        """Of a failed upgrade, which has changed nothing but the schema."""
        return bool(label(self._resource, ROLLBACK_LABEL))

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
            GIVEN_ANNOTATION: checksum(self._plan.spec),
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
            or annotation(live, GIVEN_ANNOTATION) == checksum(self._plan.spec)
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
