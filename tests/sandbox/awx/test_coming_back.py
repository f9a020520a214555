"""Resources that come back without status, uid or owners. The node is simulated."""

import pytest

from awx_operator.core.objects import manifest
from support.awx import EXTERNAL_DATABASE, PATIENCE, Awx, Backup, MeshIngress, Restore
from support.waiting import eventually

pytestmark = pytest.mark.slow
CHILDREN = [
    "ServiceAccount",
    "Role",
    "RoleBinding",
    "Secret",
    "ConfigMap",
    "Service",
    "StatefulSet",
    "Deployment",
]
FINISHED = {"status": {"restoreComplete": True}}


def bare(item):
    """What a copy keeps."""
    kept = {key: value for key, value in item["metadata"].items() if key in ("name", "labels", "annotations")}
    if item["kind"] == "Service" and item["spec"]["clusterIP"] != "None":
        del item["spec"]["clusterIP"], item["spec"]["clusterIPs"]
    return {key: value for key, value in item.items() if key != "status"} | {"metadata": kept}


def deleted(awx):
    awx.delete("AWX", awx.name)
    eventually(lambda: not awx.names("Pod") and not awx.get("ConfigMap", "demo-operator-state"), PATIENCE)
    return awx


def test_a_copied_namespace_is_taken_over_with_its_mesh_ingress(sandbox, awx):
    awx.create(service_labels="app.kubernetes.io/part-of: edge").wait_until_ready()
    MeshIngress(awx.client, awx.namespace, "hop").create(deployment_name="demo").wait_until_ready()
    copy = Awx(awx.client, sandbox.create_namespace())
    for kind in [*CHILDREN, "AWX", "AWXMeshIngress"]:
        for item in awx.list(kind):
            if item["metadata"]["name"] not in ("default", "kube-root-ca.crt"):
                awx.client.create(bare(item), copy.namespace)
    copy.wait_until_ready()
    MeshIngress(awx.client, copy.namespace, "hop").wait_until_ready()
    assert all(item["metadata"]["ownerReferences"] for item in copy.list("Service") + copy.list("Deployment"))
    copy.delete("AWX", "demo")


def test_a_turn_and_a_job_without_their_holder_keep_no_backup_waiting(sandbox, awx):
    awx.create().wait_until_ready()
    backup = Backup(awx.client, awx.namespace, "nightly")
    with sandbox.node.hold_running(awx.namespace, "nightly-backup-*"):
        backup.create(deployment_name="demo").wait_for("Reconciling", "BackingUp")
        turn, job = bare(awx.get("ConfigMap", "demo-operation")), bare(awx.get("Job", "nightly-backup"))
        awx.delete("AWXBackup", "nightly")
        eventually(
            lambda: not awx.get("ConfigMap", "demo-operation") and not awx.get("Job", "nightly-backup")
        )
    job["spec"] = {"template": {"spec": job["spec"]["template"]["spec"]}}
    for item in (turn, job):
        awx.client.create(item, awx.namespace)
    backup.create(deployment_name="demo").wait_until_ready()
    awx.delete("AWXBackup", "nightly")


def test_the_same_restore_never_overwrites_twice(awx):
    awx.create().wait_until_ready()
    restore, spec = (
        Restore(awx.client, awx.namespace, "back"),
        {"deployment_name": "demo", "backup_name": "b"},
    )
    restore.create(**spec).wait_for("Stalled", "BackupMissing")
    restore.patch("AWXRestore", "back", FINISHED, subresource="status")  # as upstream finishes one
    exported = bare(restore.change(no_log=False).wait_until_ready().get("AWXRestore", "back"))

    def again(resource):
        awx.delete("AWXRestore", "back")
        awx.client.create(resource, awx.namespace)
        return restore

    assert again(exported).wait_until_ready().status["restoreComplete"]
    again(manifest("AWXRestore", "back", spec=spec)).wait_for("Stalled", "AlreadyRestored", "another name")
    # Its data outlives the AWX.
    deleted(awx)
    again(manifest("AWXRestore", "back", spec=spec)).wait_for("Stalled", "AlreadyRestored")
    awx.delete("PersistentVolumeClaim", "postgres-15-demo-postgres-15-0")
    restore.wait_for("Stalled", "BackupMissing")


def test_a_restore_that_upstream_finished_is_known_by_its_labels(awx):
    awx.create().wait_until_ready()
    labels = {"app.kubernetes.io/operator-version": "2.19.1", "app.kubernetes.io/part-of": "back"}
    for name, reason in (("back", "Conflict"), ("copy-of-its-yaml", "BackupMissing")):
        restore = Restore(awx.client, awx.namespace, name)
        restore.create(labels, deployment_name="demo", backup_name="b").wait_for("Stalled", reason)


def test_an_awx_that_is_applied_again_needs_no_old_database_and_gets_no_false_password(awx):
    awx.delete("Secret", "demo-receptor-work-signing")  # a generated one tells of an earlier install
    awx.put_secret("old", EXTERNAL_DATABASE)
    awx.create(old_postgres_configuration_secret="old").wait_until_ready()
    deleted(awx).delete("Secret", "demo-admin-password")
    awx.delete("Secret", "old")
    awx.create(old_postgres_configuration_secret="old").wait_until_ready()
    awx.wait_for("Warnings", "SecretMissing", "demo-admin-password")
    assert not awx.get("Secret", "demo-admin-password") and awx.status["migratedFromSecret"] == "old"


def test_a_restored_and_frozen_instance_stays_frozen_when_its_state_is_lost(operator, awx):
    restored = {"awx.ansible.com/restored": "some-uid"}
    awx.client.create(
        manifest("AWX", "demo", annotations=restored, spec={"auto_upgrade": False}), awx.namespace
    )
    awx.wait_until_ready().change(image="awx", image_version="25.0.0").wait_for("Warnings", "Frozen")
    before = awx.templates(), awx.names("Job")
    awx.delete("ConfigMap", "demo-operator-state")
    eventually(lambda: awx.get("ConfigMap", "demo-operator-state"))
    awx.wait_until_quiet(operator)
    assert (awx.wait_until_ready().templates(), awx.names("Job")) == before
