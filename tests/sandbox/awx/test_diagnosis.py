"""What each kind says of trouble. The node is simulated; tests/node/test_diagnosis.py has a real one."""

import pytest

from support.awx import Backup, MeshIngress, Restore
from support.waiting import eventually

pytestmark = pytest.mark.slow

PAUSED = "ansible.sdk.operatorframework.io/paused"


def test_running_out_of_memory_after_ready_is_said_once_and_clears(sandbox, operator, awx):
    awx.create(web_resource_requirements={"limits": {"memory": "256Mi"}}).wait_until_ready()
    with sandbox.node.fail_pods(
        awx.namespace, "demo-web-*", exit_code=137, reason="OOMKilled", container="demo-web"
    ):
        awx.wait_for("Stalled", "OutOfMemory", "ran out of memory (limit: 256Mi)")
        awx.wait_until_quiet(operator)
        since, runs = len(operator.logs), operator.metric("controller_runtime_reconcile_total")
        for name in awx.names("Pod"):
            awx.patch("Pod", name, {"metadata": {"annotations": {"restarted": "again"}}})
        eventually(lambda: operator.metric("controller_runtime_reconcile_total") > runs)
        # The simulated node runs no command, which the health check says once, at a time of its own.
        said = [log for log in operator.logs[since:] if log.get("logger") != "lookout"]
        assert [log for log in said if log.get("namespace") == awx.namespace] == []
        table = sandbox.kubectl("get", "awx", "--namespace", awx.namespace).split()
        assert table[:9] == [
            "NAME",
            "READY",
            "REASON",
            "VERSION",
            "URL",
            "AGE",
            "demo",
            "False",
            "OutOfMemory",
        ]
    sandbox.kubectl(
        "wait", "awx/demo", "--for=condition=Ready", "--timeout=60s", "--namespace", awx.namespace
    )


def test_whatever_waits_for_a_stalled_awx_gives_its_cause(sandbox, awx):
    backup = Backup(awx.client, awx.namespace, "first")
    hop = MeshIngress(awx.client, awx.namespace, "hop")
    with sandbox.node.hold_unscheduled(awx.namespace, "demo-postgres-*", "1 Insufficient memory."):
        awx.create()
        for waiter in (backup, hop):
            waiter.create(deployment_name="demo").wait_for(
                "Stalled", "Unschedulable", "AWX demo: No node fits"
            )
        backup.delete("AWXBackup", "first")
    hop.wait_until_ready()


def test_a_paused_instance_is_left_alone_but_can_be_backed_up(awx):
    awx.create().wait_until_ready()
    awx.patch("AWX", "demo", {"metadata": {"annotations": {PAUSED: "true"}}})
    awx.wait_for("Reconciling", "Paused")
    awx.delete("Service", "demo-service")
    awx.change(replicas=2).wait_for("Reconciling", "Paused")

    Backup(awx.client, awx.namespace, "paused").create(deployment_name="demo").wait_until_ready()
    assert (
        not awx.get("Service", "demo-service") and awx.get("Deployment", "demo-web")["spec"]["replicas"] == 1
    )

    awx.patch("AWX", "demo", {"metadata": {"annotations": {PAUSED: None}}})
    awx.wait_until_ready()
    assert awx.get("Service", "demo-service") and awx.get("Deployment", "demo-web")["spec"]["replicas"] == 2
    awx.delete("AWXBackup", "paused")


def test_whatever_waits_for_a_paused_backup_says_so(sandbox, awx):
    awx.create().wait_until_ready()
    first, second = (Backup(awx.client, awx.namespace, name) for name in ("first", "second"))
    with sandbox.node.hold_running(awx.namespace, "first-backup-*"):
        first.create(deployment_name="demo").wait_for("Reconciling", "BackingUp")
        first.patch("AWXBackup", "first", {"metadata": {"annotations": {PAUSED: "true"}}})
        second.create(deployment_name="demo").wait_for("Stalled", "Paused", "AWXBackup first is paused")
    first.patch("AWXBackup", "first", {"metadata": {"annotations": {PAUSED: None}}})
    for backup in (first, second):
        backup.wait_until_ready().delete("AWXBackup", backup.name)


def test_a_check_that_ends_without_its_files_is_not_waited_for(awx):
    source = {"backup_dir": "tower-openshift-backup-1", "s3": {"bucket": "vault"}}
    restore = Restore(awx.client, awx.namespace, "back").create(deployment_name="copy", **source)
    restore.wait_for("Stalled", "JobFailed", "without handing over its files")
    restore.delete("AWXRestore", "back")
