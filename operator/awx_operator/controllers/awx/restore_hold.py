"""The installer's part in a restore: it keeps AWX stopped, and settles what the restore leaves."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce

from awx_operator.archive.restoration import kept_secrets, secret_overwrite
from awx_operator.core.changes import Change
from awx_operator.core.cluster import labelled, read_one
from awx_operator.core.findings import Finding, stalled, waiting
from awx_operator.core.objects import Object, has_ended, is_finished, is_terminating, name_of, secret_values
from awx_operator.diagnosis.resources import pause_of
from awx_operator.diagnosis.workloads import Diagnosis
from awx_operator.instance.lock import AWAITS_ANNOTATION, Lock, kept_name
from awx_operator.instance.phases import (
    RESTORE,
    RestoreEvent,
    Restoring,
)
from awx_operator.instance.situation import Situation
from awx_operator.manifests.guard import GUARD
from awx_operator.manifests.inputs import Secret
from awx_operator.manifests.jobs import SETTLING, Jobs
from awx_operator.manifests.operation_pods import OPERATION_LABEL
from awx_operator.workflow.job_series import JobSeries, is_retired, purpose_of, retire


@dataclass(frozen=True)
class RestoreHold:
    awx: Situation
    diagnosis: Diagnosis

    def changes(self, *, database_runs: bool) -> list[Change]:
        lock = self.awx.restore
        if lock is None:
            return self.awx.lock.release_if_abandoned(self.diagnosis.cluster) if self.awx.lock else []
        if self._phase not in (Restoring.SWITCHED, Restoring.UNDOING):
            # One that cannot start now could start in the middle of the load.
            waiting_jobs = (job for job in self.awx.jobs if not is_finished(job) and purpose_of(job) != GUARD)
            return [retire(job) for job in waiting_jobs if not self.diagnosis.is_working(job)]
        mark = [
            *(lock.on(event) for event in self._news),
            *(retire(job) for job in self._stray_jobs if not is_retired(job)),
        ]
        if self._leftover or self._stray_jobs or (lock.schema and not database_runs):
            return mark
        if lock.schema and not self._settling(lock).complete:
            return [*mark, *self._settling(lock).changes()]
        jobs = [retire(job) for job in self._own_jobs]
        return [
            *(self._secrets_as_they_were(lock) if self._phase == Restoring.UNDOING else []),
            *jobs,
            replace(lock, phase=self._phase).on(RestoreEvent.SETTLED),
        ]

    def findings(self) -> list[Finding]:
        """Why AWX is kept stopped."""
        lock, awaited = self.awx.restore, self.awx.awaited_restore
        if not self.awx.is_held:
            return []
        if lock and self._phase == Restoring.UNDOING:
            return self._settling_findings(
                lock, "Undoing", f"putting back the data from before {lock.holder}"
            )
        name = lock.name if lock else awaited
        holder = read_one(self.diagnosis.cluster, "AWXRestore", name) if name else None
        if lock or holder or not awaited:
            return [
                pause_of(holder)
                or waiting("Restoring", f"AWX is stopped until AWXRestore {name} has finished")
            ]
        message = (
            f"AWXRestore {awaited} made this AWX and is gone unfinished; create another, or remove the "
            f"annotation {AWAITS_ANNOTATION} to start on the database as it is"
        )
        return [stalled("RestoreMissing", message)]

    def cleanup_findings(self) -> list[Finding]:
        lock = self.awx.restore
        if not lock or self._phase != Restoring.SWITCHED:
            return []
        return self._settling_findings(lock, "Restoring", f"dropping the data from before {lock.holder}")

    @cached_property
    def _news(self) -> list[RestoreEvent]:
        """What the restore itself may not have lived to write down."""
        assert self.awx.restore
        if self.awx.has_switched:
            return [RestoreEvent.COMMITTED]
        holder = self.awx.restore.live_holder(self.diagnosis.cluster)
        return [] if holder and not is_terminating(holder) else [RestoreEvent.ABORTED]

    @property
    def _phase(self) -> Restoring:
        assert self.awx.restore and self.awx.restore.phase
        return reduce(RESTORE.after, self._news, self.awx.restore.phase)

    @cached_property
    def _stray_jobs(self) -> list[Object]:
        """The restore's that have not ended. One that came back without its owner would load again."""
        assert self.awx.restore
        jobs = self.diagnosis.cluster.read([labelled("Job", {OPERATION_LABEL: self.awx.restore.uid})])[0]
        return [job for job in jobs if not is_finished(job) and not job["metadata"].get("ownerReferences")]

    @cached_property
    def _leftover(self) -> str:
        """A pod of the restore's that is, or may yet be, at work on the database."""
        assert self.awx.restore
        pods = self.diagnosis.cluster.read([labelled("Pod", {OPERATION_LABEL: self.awx.restore.uid})])[0]
        return next((name_of(pod) for pod in pods if not has_ended(pod)), "")

    @property
    def _own_jobs(self) -> list[Object]:
        return [job for job in self.awx.jobs if purpose_of(job) in SETTLING]

    def _settling(self, lock: Lock) -> JobSeries:
        """On the database, and with the client, that the load had."""
        instance, inputs = self.awx.instance, self.awx.inputs
        if live := lock.database and read_one(self.diagnosis.cluster, "Secret", lock.database):
            inputs = replace(inputs, database=Secret(lock.database, secret_values(live)))
        if lock.image:
            client = {"image_pull_secret": "", "image_pull_secrets": lock.pull_secrets.split()}
            instance = replace(instance, spec=instance.spec.model_copy(update=client))
        job = Jobs(instance, inputs).settling(
            lock.uid, lock.schema, undo=self._phase == Restoring.UNDOING, image=lock.image
        )
        return JobSeries(job, f"{self._phase} {lock.uid}", self._own_jobs, self.diagnosis)

    def _settling_findings(self, lock: Lock, reason: str, activity: str) -> list[Finding]:
        if self._leftover:
            return [waiting(reason, f"Waiting for pod {self._leftover} to end")]
        return self._settling(lock).findings(reason, activity)

    def _secrets_as_they_were(self, lock: Lock) -> list[Change]:
        cluster = self.diagnosis.cluster
        kept = read_one(cluster, "Secret", kept_name(lock.awx))
        if not kept or kept["metadata"].get("labels", {}).get(OPERATION_LABEL) != lock.uid:
            return []
        return [
            secret_overwrite(saved, live)
            for saved in kept_secrets(kept, cluster).values()
            if (live := read_one(cluster, "Secret", saved.name))
        ]
