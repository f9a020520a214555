"""The backups that the operator takes by itself, before it changes or replaces an instance's data."""

from enum import StrEnum

from awx_operator.archive.readers import reader_of
from awx_operator.archive.record import is_good, made_at, result_of
from awx_operator.core.changes import Change, amend, remove
from awx_operator.core.cluster import Cluster, labelled
from awx_operator.core.findings import Finding, stalled, waiting
from awx_operator.core.objects import Object, condition, is_terminating, manifest
from awx_operator.diagnosis.workloads import Diagnosis, without_advice
from awx_operator.manifests.operation_pods import OPERATION_LABEL

BEFORE_LABEL = "awx.ansible.com/before"
# On an AWXBackup: the ticket of a restore's lock, under which it runs in place of its own.
UNDER_ANNOTATION = "awx.ansible.com/under-lock"
# On an AWXRestore that the installer makes: only the data is restored.
ROLLBACK_LABEL = "awx.ansible.com/rollback-of"
_KEPT = 2


class Occasion(StrEnum):
    UPGRADE = "upgrade"
    ROTATION = "rotation"
    POSTGRES = "postgres"
    RESTORE = "restore"


def safety_backup(name: str, awx: str, occasion: Occasion, options: Object) -> Object:
    """AWX is stopped, so no job needs partitions made for it."""
    spec = options | {"deployment_name": awx, "precreate_partition_hours": 0, "postgres_skip_data": False}
    return manifest("AWXBackup", name, {BEFORE_LABEL: occasion.value}, spec=spec)


def safety_backups(cluster: Cluster, awx: str, occasion: Occasion) -> list[Object]:
    """Newest first."""
    found = cluster.read([labelled("AWXBackup", {BEFORE_LABEL: occasion.value})])[0]
    ours = (item for item in found if item["spec"].get("deployment_name") == awx and not is_terminating(item))
    return sorted(ours, key=made_at, reverse=True)


def stall_of(backup: Object, diagnosis: Diagnosis) -> Finding | None:
    """Upstream's CRD drops a condition's message, so the backup's Job is asked too."""
    found = condition(backup, "Stalled")
    if not found:
        return None
    (jobs,) = diagnosis.cluster.read([labelled("Job", {OPERATION_LABEL: backup["metadata"]["uid"]})])
    said = (item for job in jobs for item in diagnosis.job(job, waiting("BackingUp", "")))
    words = found.get("message") or next(
        (item.message for item in said if item.reason == found["reason"]), ""
    )
    return stalled(found["reason"], without_advice(stalled(found["reason"], words or found["reason"])))


def discarding(backup: Object) -> list[Change]:
    return [amend(backup, spec={"clean_backup_on_delete": True}), remove(backup)]


def pruning(cluster: Cluster, awx: str, occasion: Occasion) -> list[Change]:
    """A flawed one may be all that is left of some data, so those are counted apart."""
    finished = list(filter(result_of, safety_backups(cluster, awx, occasion)))
    good, flawed = ([item for item in finished if is_good(item) is wanted] for wanted in (True, False))
    surplus = (item for item in (*good[_KEPT:], *flawed[_KEPT:]) if not reader_of(cluster, item))
    return [change for item in surplus for change in discarding(item)]
