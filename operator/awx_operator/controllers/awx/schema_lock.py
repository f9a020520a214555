"""The AWX's own hold on its lock, for as long as a Job may change the whole schema.

It asks nothing of the spec, so that a mistake there never keeps a backup or a restore waiting.
"""

from dataclasses import dataclass
from functools import cached_property

from awx_operator.core.changes import Change
from awx_operator.core.cluster import labelled, read_one
from awx_operator.core.findings import Finding, waiting
from awx_operator.core.objects import Object, has_ended, is_finished, label, name_of
from awx_operator.diagnosis.resources import pause_of
from awx_operator.diagnosis.workloads import Diagnosis
from awx_operator.instance.lock import Lock, lock_name
from awx_operator.instance.ownership import PART_OF, in_the_way
from awx_operator.instance.phases import Restoring
from awx_operator.manifests.jobs import PURPOSE_LABEL, REENCRYPTION
from awx_operator.manifests.parts import label_value
from awx_operator.workflow.job_series import is_retired, retire
from awx_operator.workflow.queue import waiting_operations

# The purposes of those Jobs.
SCHEMA_WORK = ("upgrade", "copy", "migration", REENCRYPTION)


@dataclass(frozen=True)
class SchemaLock:
    resource: Object
    diagnosis: Diagnosis

    @property
    def admits_work(self) -> bool:
        """The migration of restored data is the last part of that restore. AWX is down until it has run,
        so it does not wait for the old tables to be dropped, which are in another schema."""
        is_restored = bool(self._lock and self._lock.phase is Restoring.SWITCHED)
        return is_restored or (self._is_ours and not self._gives_way)

    def asking(self) -> list[Change]:
        if self._is_ours:
            return self.releasing()
        if self._holder or self._waiting_restore or (self._config_map and not self._lock):
            return []
        name = name_of(self.resource)
        return [*self._abandoned, Lock(name, "AWX", name, self.resource["metadata"]["uid"]).take()]

    def releasing(self) -> list[Change]:
        """Once no Job is at work. One that cannot start is given up for a restore, which may cure it."""
        if not self._lock or not self._is_ours:
            return []
        if self._jobs:
            return [retire(job) for job in self._jobs if self._gives_way and not is_retired(job)]
        return [] if any(not has_ended(pod) for pod in self._members("Pod")) else [self._lock.release()]

    def findings(self) -> list[Finding]:
        """Why no Job can start."""
        if self.admits_work:
            return []
        if self._config_map and not self._lock:
            return [in_the_way("ConfigMap", name_of(self._config_map)).finding]
        if self._holder and (pause := pause_of(self._holder.live_holder(self.diagnosis.cluster))):
            return [pause]
        ahead = self._holder.holder if self._holder else self._gives_way
        return (
            [waiting("Queued", f"Waiting for {ahead} to end before the schema is changed")] if ahead else []
        )

    @cached_property
    def _config_map(self) -> Object | None:
        return read_one(self.diagnosis.cluster, "ConfigMap", lock_name(name_of(self.resource)))

    @cached_property
    def _lock(self) -> Lock | None:
        return Lock.found_in(self._config_map)

    @property
    def _is_ours(self) -> bool:
        return bool(self._lock and self._lock.uid == self.resource["metadata"]["uid"])

    @cached_property
    def _abandoned(self) -> list[Change]:
        return self._lock.release_if_abandoned(self.diagnosis.cluster) if self._lock else []

    @property
    def _holder(self) -> Lock | None:
        """The lock, while another has it."""
        return None if self._is_ours or self._abandoned else self._lock

    @cached_property
    def _waiting_restore(self) -> str:
        found = waiting_operations(self.diagnosis.cluster, "AWXRestore", name_of(self.resource))
        return next((f"AWXRestore {name_of(restore)}" for restore in found), "")

    @property
    def _gives_way(self) -> str:
        """To whom."""
        return "" if any(map(self.diagnosis.is_working, self._jobs)) else self._waiting_restore

    @cached_property
    def _jobs(self) -> list[Object]:
        return [job for job in self._members("Job") if not is_finished(job)]

    def _members(self, kind: str) -> list[Object]:
        name = name_of(self.resource)
        found = self.diagnosis.cluster.read([labelled(kind, {PART_OF: label_value(name)})])[0]
        # Upstream's carry nothing but their name to tell their purpose.
        return [
            item
            for item in found
            if label(item, PURPOSE_LABEL) in SCHEMA_WORK or name_of(item).startswith(f"{name}-migration-")
        ]
