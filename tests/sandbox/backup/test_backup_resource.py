"""AWXBackup and AWXBackupSchedule on a real API server. The node is simulated, so no file is written."""

from datetime import UTC, datetime, timedelta

import pytest

from ansible_operator.controller.triggers import PAUSE_ANNOTATION
from awx_operator.core.objects import manifest, secret_values, timestamp
from awx_operator.manifests.backup_files import Snapshot
from kube_sandbox.process import OperatorProcess
from support.awx import CRDS, OPERATOR, Awx, Backup, Restore, Schedule, writes
from support.awx_cases import UPSTREAM_MANAGER
from support.waiting import eventually


@pytest.fixture(scope="module")
def site(sandbox):
    """An operator and its AWX, which these tests share."""
    sandbox.client.install_crds(CRDS)
    namespace = sandbox.create_namespace()
    with OperatorProcess(
        OPERATOR, kubeconfig=sandbox.kubeconfig, env={"WATCH_NAMESPACE": namespace}
    ) as operator:
        awx = Awx(sandbox.client, namespace).with_placeholder_keys()
        awx.put_secret("mirror", {".dockerconfigjson": "{}"})
        placement = "- {key: dedicated, operator: Exists}"
        awx.create(image_pull_secrets=["mirror"], tolerations=placement).wait_until_ready()
        yield operator, awx
        for name in awx.names("AWXBackup"):
            awx.patch("AWXBackup", name, {"metadata": {"finalizers": None}})
    sandbox.client.delete("v1", "Namespace", namespace)


def backup(awx, name, **spec):
    return Backup(awx.client, awx.namespace, name).create(deployment_name=awx.name, **spec)


@pytest.mark.slow
def test_backups_queue_inherit_the_instances_placement_and_never_run_twice(sandbox, site):
    operator, awx = site
    with sandbox.node.hold_running(awx.namespace, "first-backup-*"):
        first = backup(awx, "first")
        first.wait_for("Reconciling", "BackingUp")
        second = backup(awx, "second", clean_backup_on_delete=True)
        second.wait_for("Reconciling", "Queued", "AWXBackup first")
        pod = awx.template("first-backup", "Job")["spec"]
        assert (pod["imagePullSecrets"], pod["tolerations"][0]["key"]) == ([{"name": "mirror"}], "dedicated")
        saved = Snapshot.read(secret_values(awx.get("Secret", "first-backup-files")))
        assert saved.secrets["mirror"].values == {".dockerconfigjson": b"{}"}
    status = first.wait_until_ready().status
    second.wait_until_ready()
    assert not [name for name in awx.names("Secret") if name.endswith("-files")]
    seconds = operator.metric("awx_backup_success_timestamp_seconds", name="first", awx="demo")
    assert timestamp(datetime.fromtimestamp(seconds, UTC)) == status["completionTime"]

    awx.wait_until_quiet(operator)
    mark = sandbox.audit_mark()
    first.patch("AWXBackup", "first", {"status": None}, subresource="status")
    first.change(backup_pvc="Not a name").wait_until_ready()
    assert first.status["backupDirectory"] == status["backupDirectory"]
    assert writes(sandbox, mark, awx.namespace) == []

    # Its files are not deleted under a restore that is waiting for them.
    restore = Restore(awx.client, awx.namespace, "reader")
    restore.create(deployment_name="Not a name", backup_name="second").wait_for("Stalled", "InvalidSpec")
    with sandbox.node.fail_pods(awx.namespace, "second-remove-*", "[JobFailed] read-only", exit_code=65):
        for name in ("first", "second"):
            awx.delete("AWXBackup", name)
        second.wait_for("Reconciling", "Queued", "AWXRestore reader")
        awx.delete("AWXRestore", "reader")
        second.wait_for("Stalled", "JobFailed", "read-only. To leave the files, set clean_backup_on_delete")
        second.change(clean_backup_on_delete=False)
        eventually(lambda: awx.names("AWXBackup") == [])
    assert operator.metric("awx_backup_success_timestamp_seconds", name="first") == 0


def test_a_failing_backup_names_its_cause_lets_others_by_and_goes_on_once_mended(sandbox, site):
    _, awx = site
    with sandbox.node.fail_pods(awx.namespace, "full-backup-*", "[VolumeFull] Claim x is full", exit_code=65):
        full = backup(awx, "full")
        full.wait_for("Stalled", "VolumeFull", "Claim x is full")
        backup(awx, "other").wait_until_ready()
        assert "backupDirectory" not in full.status
    full.change(backup_pvc="larger", create_backup_pvc=True).wait_until_ready()
    assert full.status["backupClaim"] == "larger"


def test_a_backup_whose_pod_cannot_start_gives_way(sandbox, site):
    _, awx = site
    with sandbox.node.hold_unscheduled(awx.namespace, "stuck-backup-*"):
        stuck = backup(awx, "stuck")
        stuck.wait_for("Stalled", "Unschedulable")
        backup(awx, "urgent").wait_until_ready()
    stuck.wait_until_ready()


def test_the_files_that_a_backups_pod_will_mount_come_back_when_deleted(sandbox, site):
    _, awx = site
    with sandbox.node.hold_waiting(awx.namespace, "slow-backup-*", reason="ContainerCreating"):
        slow = backup(awx, "slow")
        eventually(lambda: awx.get("Job", "slow-backup"))
        awx.delete("Secret", "slow-backup-files")
        eventually(lambda: awx.get("Secret", "slow-backup-files"))
    slow.wait_until_ready()
    assert not awx.get("Secret", "slow-backup-files")


@pytest.mark.slow
def test_a_folder_is_never_guessed_when_the_pod_that_knew_it_is_gone(sandbox, site):
    _, awx = site
    swept, seen = Backup(awx.client, awx.namespace, "swept"), set()

    def new_pod():
        pods = sandbox.client.list("v1", "Pod", awx.namespace)
        names = {pod["metadata"]["name"] for pod in pods} - seen
        assert "backupDirectory" not in swept.status
        return next((name for name in names if name.startswith("swept-backup")), None)

    def pause(value):
        awx.patch("AWXBackup", "swept", {"metadata": {"annotations": {PAUSE_ANNOTATION: value}}})

    for number in range(4):
        with sandbox.node.hold_running(awx.namespace, "swept-backup-*"):
            if number:
                pause(None)
            else:
                swept.create(deployment_name=awx.name)
            seen.add(pod := eventually(new_pod))
            swept.wait_for("Reconciling", "BackingUp")
            pause("true")
            swept.wait_for("Reconciling", "Paused")
            job = awx.get("Pod", pod)["metadata"]["labels"]["job-name"]
        eventually(lambda job=job: awx.get("Job", job)["status"].get("completionTime"))
        awx.delete("Pod", pod)
        eventually(lambda pod=pod: not awx.get("Pod", pod))
    pause(None)
    swept.wait_for("Stalled", "JobFailed", "deleted before")
    backup(awx, "unhindered").wait_until_ready()
    eventually(lambda: awx.get("Job", job)["spec"]["ttlSecondsAfterFinished"])
    awx.delete("Job", job)
    swept.wait_until_ready()


@pytest.mark.slow
def test_a_backup_that_comes_back_keeps_its_result_or_says_that_it_has_none(sandbox, site):
    _, awx = site

    def replace(name):
        old = awx.get("AWXBackup", name)
        awx.patch("AWXBackup", name, {"metadata": {"annotations": {PAUSE_ANNOTATION: "true"}}})
        Backup(awx.client, awx.namespace, name).wait_for("Reconciling", "Paused")
        awx.patch("AWXBackup", name, {"metadata": {"finalizers": None}})
        awx.delete("AWXBackup", name)
        kept = (old["metadata"].get(key) for key in ("labels", "annotations"))
        awx.client.create(manifest("AWXBackup", name, *kept, spec=old["spec"]), awx.namespace)
        return old

    whole = backup(awx, "whole", clean_backup_on_delete=True).wait_until_ready()
    with sandbox.node.hold_running(awx.namespace, "cut-backup-*"):
        cut = backup(awx, "cut")
        cut.wait_for("Reconciling", "BackingUp")
        replace("cut")
        cut.wait_for("Stalled", "ResultLost")
    old = replace("whole")
    assert whole.wait_until_ready().status["backupDirectory"] == old["status"]["backupDirectory"]
    with sandbox.node.hold_running(awx.namespace, "whole-remove-*"):
        awx.delete("AWXBackup", "whole")
        eventually(lambda: awx.get("Job", "whole-remove"))
        variables = awx.template("whole-remove", "Job")["spec"]["containers"][0]["env"]
        assert {"name": "BACKUP_UID", "value": old["metadata"]["uid"]} in variables
    awx.delete("AWXBackup", "cut")
    eventually(lambda: not {"whole", "cut"} & set(awx.names("AWXBackup")))


@pytest.mark.slow
def test_a_backup_after_a_failed_migration_is_kept_and_is_not_good(sandbox, site):
    _, awx = site
    with sandbox.node.fail_pods(awx.namespace, "demo-migration-*", "relation exists", exit_code=65):
        awx.change(image="registry.example.org/awx", image_version="25.0.0", upgrade_backup=False)
        awx.wait_for("Stalled", "JobFailed")
        torn = backup(awx, "torn")
        torn.wait_for("Stalled", "SchemaIncomplete", "The backup is kept")
    assert "backupDirectory" in torn.status and "completionTime" not in torn.status
    awx.change(image_version="25.0.1").wait_until_ready()
    assert "completionTime" in backup(awx, "mended").wait_until_ready().status


@pytest.mark.slow
def test_a_users_claim_is_given_to_a_group_only_once_a_pod_has_been_denied(sandbox, site):
    _, awx = site

    def groups(name):
        jobs = [job for job in awx.list("Job") if job["metadata"]["name"].startswith(f"{name}-backup")]
        return {job["spec"]["template"]["spec"]["securityContext"].get("fsGroup") for job in jobs}

    size = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    awx.client.create(manifest("PersistentVolumeClaim", "users", spec=size), awx.namespace)
    refusal = "[JobFailed] User 26 cannot write to claim users: Permission denied"
    with sandbox.node.hold_running(awx.namespace, "denied-backup-*"):
        denied = backup(awx, "denied", backup_pvc="users")
        assert eventually(lambda: groups("denied")) == {None}
        with sandbox.node.fail_pods(awx.namespace, "denied-backup-?????", refusal, exit_code=65):
            eventually(lambda: groups("denied") == {26}, timeout=60)
    denied.wait_until_ready()
    with sandbox.node.hold_running(awx.namespace, "made-backup-*"):
        made = backup(awx, "made", backup_pvc="made", create_backup_pvc=True)
        assert eventually(lambda: groups("made")) == {26}
        assert (
            "awx.ansible.com/made-for" in awx.get("PersistentVolumeClaim", "made")["metadata"]["annotations"]
        )
    made.wait_until_ready()


def test_a_backup_that_waits_for_the_install_misses_no_secret_yet(site):
    operator, awx = site
    paused = {PAUSE_ANNOTATION: "true"}
    awx.client.create(manifest("AWX", "new", annotations=paused, spec={}), awx.namespace)
    early = Backup(awx.client, awx.namespace, "early").create(deployment_name="new")
    operator.wait_for_log("Run finished", name="early")
    assert not early.condition("Warnings")
    awx.delete("AWXBackup", "early")
    awx.delete("AWX", "new")


def test_a_restore_that_upstream_left_unfinished_does_not_overwrite_a_live_instance(site):
    _, awx = site
    left = manifest("AWXRestore", "left", {"app.kubernetes.io/operator-version": "2.19.1"})
    left["spec"] = {"deployment_name": awx.name, "backup_name": "any"}
    path = awx.client.path(left["apiVersion"], "AWXRestore", namespace=awx.namespace)
    awx.client.request("POST", path, left, query={"fieldManager": UPSTREAM_MANAGER})
    Restore(awx.client, awx.namespace, "left").wait_for("Stalled", "Conflict", "recreate this resource")


@pytest.mark.slow
def test_a_schedule_prunes_all_but_the_last_good_backup_and_leaves_that_when_it_goes(site):
    operator, awx = site
    label, long_ago = {"awx.ansible.com/schedule": "often"}, datetime.now(UTC) - timedelta(days=3)
    for number in range(2):  # as upstream's, which are finished by their status alone
        notes = {"awx.ansible.com/scheduled-at": timestamp(long_ago + timedelta(days=number))}
        old = manifest(
            "AWXBackup", f"old-{number}", label, notes, spec={"deployment_name": "demo", "backup_pvc": "gone"}
        )
        awx.client.create(old, awx.namespace)
        status = {"backupDirectory": f"/backups/tower-openshift-backup-2024-07-0{number + 1}-120000"}
        awx.patch("AWXBackup", f"old-{number}", {"status": status}, subresource="status")
        Backup(awx.client, awx.namespace, f"old-{number}").change(no_log=False).wait_until_ready()

    schedule = Schedule(awx.client, awx.namespace, "often")
    schedule.create(deployment_name="demo", schedule="0 0 31 2 *", keep_count=1)
    schedule.wait_for("Stalled", "InvalidSpec", "schedule: '0 0 31 2 *'")
    schedule.change(schedule="@yearly").wait_until_ready()
    eventually(lambda: [name for name in awx.names("AWXBackup") if name.startswith("old")] == ["old-1"])
    assert (schedule.status["lastBackup"], schedule.status["lastSuccessTime"]) == (
        "old-1",
        "2024-07-02T12:00:00Z",
    )
    assert operator.metric("awx_backup_schedule_due_timestamp_seconds", name="often") > long_ago.timestamp()
    awx.delete("AWXBackupSchedule", "often")
    assert "old-1" in awx.names("AWXBackup")
