"""A backup that has queued behind a restore. The plans are pure: no cluster."""

import pytest

from awx_operator.controllers.backup.making import Backup
from awx_operator.core.objects import manifest
from awx_operator.instance.lock import RESTORED_ANNOTATION
from awx_operator.instance.state import State
from awx_operator.spec.environment import Environment
from support.awx_offline import Observed, instance
from support.awx_scene import Scene


def next_backup(state, condition="Reconciling", reason="Restoring"):
    """The restore's turn has just ended, and the installer has made no Job yet."""
    scene = Scene()
    scene.resource["metadata"]["annotations"] = {RESTORED_ANNOTATION: "the-restore"}
    scene.resource["status"]["conditions"] = [{"type": condition, "status": "True", "reason": reason}]
    scene.add(state.save(instance())["object"])
    backup = scene.add(manifest("AWXBackup", "next", spec={"deployment_name": "demo"}))
    backup["metadata"]["namespace"] = "team"
    return Backup(backup, Observed([scene.resource, *scene.objects.values()]), Environment({}))


def takes_the_lock(plan):
    return any(change["object"]["metadata"]["name"] == "demo-operation" for change in plan.locking().changes)


@pytest.mark.parametrize("step", ["input_findings", "lock_findings"])
def test_it_waits_for_the_migration_that_is_about_to_begin(step):
    """The turn may end between any two steps of a run."""
    plan = next_backup(State(restored="the-restore"))
    (finding,) = plan.take(step).findings
    assert (finding.severity, finding.reason) == ("waiting", "WaitingForAWX")
    assert "migration" in finding.message and not takes_the_lock(plan)


def test_it_begins_once_the_data_is_migrated():
    migrated = State(restored="the-restore", migrated=instance().images.awx, version="24.6.1")
    assert takes_the_lock(next_backup(migrated))


def test_it_saves_what_there_is_if_no_migration_will_come():
    assert takes_the_lock(next_backup(State(restored="the-restore"), "Stalled", "JobFailed"))
