"""Two instances beside many finished backups, as awx-operator 2.19.1 leaves them."""

import statistics
import time
from dataclasses import dataclass

from awx_operator.archive.record import FOLDER_FORMAT
from awx_operator.core.objects import condition, created_at, manifest
from awx_operator.demo.trial import AWX, wait_for
from benchmarks.contender import LONGEST_WAIT, Peer
from benchmarks.fleet import SAMPLE_SECONDS, Restart, measure_restart, seconds_to_serve_an_edit
from benchmarks.installation import Installation
from benchmarks.meter import Cost, Meter
from kube_sandbox.process import OperatorProcess

_NAMES = "first", "second"
_CLAIM = "first-backup-claim"
_EDITS = 3


@dataclass
class OldBackupResults:
    count: int
    restart_without: Restart
    edit_seconds_without: float
    # The first start that sees them, and an edit made during it.
    take_over: Cost
    edit_seconds_in_take_over: float
    restart: Restart


def measure_old_backups(site: Installation, count: int) -> OldBackupResults:
    with site.start() as operator:
        for name in _NAMES:
            site.create(name, node_port=False)
        site.settle(operator)
        edit_alone = _edit_seconds(site, operator)
    restart_alone = measure_restart(site, *_NAMES)
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "5Gi"}}}
    site.cluster.create(manifest("PersistentVolumeClaim", _CLAIM, spec=claim), site.namespace)
    for number in range(count):
        _leave_finished_backup(site, f"backup-{number}")
    edits = []

    def are_taken_over() -> bool:
        """A peer gives them no further condition, so for it only its idleness tells."""
        backups = site.cluster.list(AWX[0], "AWXBackup", site.namespace)
        return isinstance(site.contender, Peer) or all(condition(backup, "Ready") for backup in backups)

    def take_over() -> None:
        time.sleep(5)
        edits.append(_edit_seconds(site, operator))
        wait_for(operator, "every backup was taken over", are_taken_over, LONGEST_WAIT, interval=2)
        site.settle(operator)

    with site.start() as operator:
        cost = Meter(site.sandbox, True, SAMPLE_SECONDS).measure(operator, take_over)
    return OldBackupResults(count, restart_alone, edit_alone, cost, edits[0], measure_restart(site, *_NAMES))


def _edit_seconds(site: Installation, operator: OperatorProcess) -> float:
    seconds = []
    for _ in range(_EDITS):
        seconds.append(seconds_to_serve_an_edit(site, operator, _NAMES[0]))
        time.sleep(4)  # for the runs that follow the rollout
    return statistics.median(seconds)


def _leave_finished_backup(site: Installation, name: str) -> None:
    metadata = {"name": name, "finalizers": ["awx.ansible.com/finalizer"]}
    backup = {"apiVersion": AWX[0], "kind": "AWXBackup", "metadata": metadata}
    made = site.cluster.create(backup | {"spec": {"deployment_name": _NAMES[0]}}, site.namespace)
    ended = {"status": "True", "reason": "Successful", "lastTransitionTime": "2024-01-01T00:00:00Z"}
    status = {
        "backupClaim": _CLAIM,
        "backupDirectory": created_at(made).strftime(FOLDER_FORMAT),
        "conditions": [ended | {"type": type_, "message": ""} for type_ in ("Running", "Successful")],
    }
    site.cluster.patch(AWX[0], "AWXBackup", name, site.namespace, {"status": status}, subresource="status")
