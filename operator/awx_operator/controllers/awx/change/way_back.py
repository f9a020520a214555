"""The way back from work on the data: the check that there will be one, the backup, and its restore."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from awx_operator.archive import restore_checks, safety
from awx_operator.archive.record import record_of, result_of
from awx_operator.archive.safety import ROLLBACK_LABEL, Occasion
from awx_operator.core.changes import Change, create, remove
from awx_operator.core.cluster import Cluster, ClusterForWork, labelled, read_one
from awx_operator.core.objects import Object, is_terminating, manifest, name_of, pod_spec
from awx_operator.diagnosis.workloads import Diagnosis
from awx_operator.instance.course import Purpose
from awx_operator.instance.ownership import PART_OF
from awx_operator.instance.situation import Situation
from awx_operator.manifests.operation_jobs import OperationJobs
from awx_operator.manifests.operation_pods import OPERATION_LABEL
from awx_operator.manifests.parts import checksum, shortened
from awx_operator.spec.annotations import UPGRADE_BACKUP
from awx_operator.spec.backup import restore_options
from awx_operator.workflow import backup_claim
from awx_operator.workflow.job_series import JobSeries, is_retired, retire


@dataclass(frozen=True)
class WayBack:
    awx: Situation
    diagnosis: Diagnosis

    @cached_property
    def check(self) -> JobSeries:
        """Raises Stalled."""
        awx, instance, options = self.awx, self.awx.instance, self.awx.spec.upgrade_backup_options
        if self._claim_name and not self._claim and not self._providing_claim:
            raise backup_claim.missing_claim(self._claim_name)
        jobs = OperationJobs(
            instance,
            awx.inputs,
            instance.names.short("change"),
            self._check_id,
            options,
            instance.labels,
            client_major=awx.server_major,
            may_regroup=lambda name: backup_claim.may_regroup(
                name, self._claim, self._checks, self.diagnosis
            ),
        )
        running = pod_spec(awx.task_deployment) if awx.task_deployment else {}
        pulled = {item["image"] for key in ("containers", "initContainers") for item in running.get(key, [])}
        others = {instance.images.control_plane, instance.images.init, instance.images.redis} - pulled
        job = jobs.upgrade_check(
            self._claim_name, instance.images.awx, sorted(others), restores=self._may_be_restored
        )
        goal = checksum(awx.state.change.began, awx.wish, awx.state.database, self._claim_name)
        labels = {OPERATION_LABEL: self._check_id}
        return JobSeries(job, goal, self._checks, self.diagnosis, pod_labels=labels, interrupts=True)

    @property
    def finds_data(self) -> bool:
        return self._report.get("data") != "none"

    def check_room(self, cluster: ClusterForWork) -> None:
        """Raises Stalled if a managed database could not take a roll-back."""
        awx, size = self.awx, int(self._report.get("database_bytes", 0))
        if not (size and self._may_be_restored and awx.inputs.managed_database):
            return
        if listing := cluster.try_exec(*restore_checks.measuring(awx.instance)):
            way_around = (
                f"since a failed upgrade could not be rolled back; or annotate {UPGRADE_BACKUP}=false"
            )
            restore_checks.check_room(awx.instance, size, listing, way_around)

    @property
    def _report(self) -> dict[str, str]:
        return (self.check.current and self.diagnosis.report(self.check.current)) or {}

    @property
    def _may_be_restored(self) -> bool:
        return self.awx.state.change.purpose is Purpose.UPGRADE

    def checking(self) -> list[Change]:
        return [*self._providing_claim, *self.check.changes()]

    def ending_checks(self) -> list[Change]:
        return [retire(job) for job in self._checks if not is_retired(job)]

    @property
    def backup_name(self) -> str:
        return self._dated(f"before-{self._occasion}")

    @cached_property
    def backup(self) -> Object | None:
        return read_one(self._cluster, "AWXBackup", self.backup_name)

    def backing_up(self) -> Change:
        given = (self.awx.resource.get("spec") or {}).get("upgrade_backup_options") or {}
        wanted = safety.safety_backup(self.backup_name, self.awx.instance.name, self._occasion, given)
        return create(wanted, owned=False)

    @property
    def backup_failure(self) -> str:
        backup = self.backup
        if not backup:
            return ""
        if is_terminating(backup):
            return "it was deleted"
        stall = safety.stall_of(backup, self.diagnosis)
        return stall.message if stall else record_of(backup).flaw

    def dropping_backup(self) -> list[Change]:
        """One that is unfinished would go on trying, and would not be of the moment that its name says."""
        return safety.discarding(self.backup) if self.backup and not result_of(self.backup) else []

    def pruning(self) -> list[Change]:
        return safety.pruning(self._cluster, self.awx.instance.name, self._occasion)

    @cached_property
    def restore(self) -> Object | None:
        return read_one(self._cluster, "AWXRestore", self._dated("rollback"))

    def restoring(self) -> Change:
        awx = self.awx
        given = (awx.resource.get("spec") or {}).get("upgrade_backup_options") or {}
        spec = restore_options(given) | {
            "deployment_name": awx.instance.name,
            "backup_name": awx.state.change.backup,
        }
        labels = {ROLLBACK_LABEL: awx.instance.name}
        return create(manifest("AWXRestore", self._dated("rollback"), labels, spec=spec))

    def dropping_restores(self) -> list[Change]:
        """Any but the one that the data came from. It would overwrite what has been done since."""
        found = self._cluster.read([labelled("AWXRestore", {ROLLBACK_LABEL: self.awx.instance.name})])[0]
        return [remove(item) for item in found if item["metadata"]["uid"] != self.awx.state.restored]

    @property
    def _cluster(self) -> Cluster:
        return self.diagnosis.cluster

    @property
    def _occasion(self) -> Occasion:
        course = self.awx.state.change
        if course.postgres:
            return Occasion.POSTGRES
        return Occasion.ROTATION if course.purpose is Purpose.KEY else Occasion.UPGRADE

    def _dated(self, word: str) -> str:
        began = datetime.fromtimestamp(self.awx.state.change.began, UTC)
        return shortened(name_of(self.awx.resource), f"-{word}-{began:%Y%m%d-%H%M%S}")

    @property
    def _check_id(self) -> str:
        return checksum(self.awx.resource["metadata"]["uid"])

    @cached_property
    def _checks(self) -> list[Object]:
        return self._cluster.read([labelled("Job", {OPERATION_LABEL: self._check_id})])[0]

    @property
    def _claim_name(self) -> str:
        """Empty if no backup is wanted."""
        name = self.awx.spec.upgrade_backup_options.backup_pvc or self.awx.instance.names.backup_claim
        return name if self.awx.asked.backs_up else ""

    @cached_property
    def _claim(self) -> Object | None:
        return (
            read_one(self._cluster, "PersistentVolumeClaim", self._claim_name) if self._claim_name else None
        )

    @property
    def _providing_claim(self) -> list[Change]:
        awx, name = self.awx, self._claim_name
        options = awx.spec.upgrade_backup_options
        # Whoever deletes an instance's volumes by label must not delete its backups with them.
        labels = {key: value for key, value in awx.instance.labels.items() if key != PART_OF}
        return backup_claim.providing(name, self._claim, labels, options) if name else []
