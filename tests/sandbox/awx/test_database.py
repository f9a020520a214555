"""Volumes, migrations, upgrades and copies. The node is simulated."""

import pytest

from awx_operator.core.objects import manifest
from support.awx import EXTERNAL_DATABASE, PATIENCE, writes
from support.awx_offline import container
from support.waiting import eventually

pytestmark = pytest.mark.slow

CLAIM = "postgres-15-demo-postgres-15-0"
AWX_IMAGE = "quay.io/ansible/awx"


def storage(size):
    return {"postgres_storage_requirements": {"requests": {"storage": size}}}


def claim_spec(awx, name=CLAIM):
    return awx.get("PersistentVolumeClaim", name)["spec"]


def web_image(awx):
    return container(awx.get("Deployment", "demo-web"), "demo-web")["image"]


def is_running(awx, job):
    pods = [pod for pod in awx.list("Pod") if pod["metadata"]["labels"].get("job-name") == job]
    return any(pod["status"]["phase"] == "Running" for pod in pods)


def jobs_made(sandbox, mark, awx):
    return [
        write.partition("/")[2]
        for write in writes(sandbox, mark, awx.namespace)
        if write.startswith("create jobs")
    ]


@pytest.fixture
def storage_class(cluster, namespace):
    body = {
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "metadata": {"name": namespace},
        "provisioner": "example.org/none",
    }
    cluster.create(body)
    yield namespace
    cluster.delete("storage.k8s.io/v1", "StorageClass", namespace)


def test_a_volume_grows_while_awx_runs_and_what_cannot_change_is_reported(cluster, awx, storage_class):
    awx.create(
        postgres_storage_class=storage_class, projects_storage_class=storage_class, projects_persistence=True
    ).wait_until_ready()
    before = awx.templates()

    awx.change(**storage("20Gi"), projects_storage_size="9Gi").wait_for(
        "Warnings", "VolumeUnchanged", "resize"
    )
    assert claim_spec(awx)["resources"]["requests"]["storage"] == "8Gi" and awx.condition("Ready")

    cluster.patch("storage.k8s.io/v1", "StorageClass", storage_class, None, {"allowVolumeExpansion": True})
    awx.change(**storage("21Gi")).wait_until_ready()
    sizes = [
        claim_spec(awx, name)["resources"]["requests"]["storage"] for name in (CLAIM, "demo-projects-claim")
    ]
    assert sizes == ["21Gi", "9Gi"]

    awx.change(**storage("10Gi")).wait_for("Warnings", "VolumeUnchanged", "holds 21Gi and cannot shrink")
    awx.change(**storage("21Gi"), postgres_storage_class="other").wait_for(
        "Warnings", "VolumeUnchanged", "keeps its storage class"
    )
    assert awx.wait_until_ready().rolled_since(before) == set()
    assert claim_spec(awx)["storageClassName"] == storage_class


def test_an_unbound_claim_is_named_and_a_corrected_class_takes_effect(sandbox, awx):
    with sandbox.node.hold_claims(awx.namespace, message='storageclass "absent" not found'):
        awx.create(postgres_storage_class="absent")
        message = awx.wait_for("Stalled", "VolumeUnbound")
        assert CLAIM in message and 'storageclass "absent" not found' in message
        awx.change(postgres_storage_class="fast").wait_for("Stalled", "VolumeUnbound", "class fast")
    awx.wait_until_ready()


def test_a_database_pod_that_cannot_run_is_explained_and_replaced_once_mended(sandbox, awx):
    denied = "mkdir: cannot create directory '/var/lib/pgsql/data/userdata': Permission denied"
    with sandbox.node.fail_pods(awx.namespace, "demo-postgres-*", denied):
        awx.create()
        assert f"User 26 cannot write to claim {CLAIM}; set postgres_data_volume_init" in awx.wait_for(
            "Stalled", "CrashLooping"
        )
        awx.change(postgres_data_volume_init=True)
        eventually(
            lambda: (awx.get("Pod", "demo-postgres-15-0") or {"spec": {}})["spec"].get("initContainers"),
            PATIENCE,
        )
    awx.wait_until_ready()
    with sandbox.node.fail_pods(
        awx.namespace,
        "demo-web-*",
        "nginx: [emerg] socket() [::]:8052 failed (97: Address family not supported by protocol)\nbye",
        container="demo-web",
    ):
        awx.wait_for("Stalled", "CrashLooping", "set ipv6_disabled")


def test_a_failed_migration_is_explained_and_made_again(sandbox, awx):
    error = 'Traceback:\ndjango.db.utils.OperationalError: password "db-password" failed for user "u"\n'
    job = "demo-migration-24.6.1"
    awx.put_secret("db", EXTERNAL_DATABASE)
    with sandbox.node.fail_pods(awx.namespace, "demo-migration-*", error):
        awx.create(postgres_configuration_secret="db")
        message = awx.wait_for("Stalled", "DatabaseUnreachable", 'failed for user "u"')
        eventually(lambda: awx.get("Job", job)["spec"].get("ttlSecondsAfterFinished") == 30, PATIENCE)
    assert "db-password" not in message and awx.names("Deployment") == []

    # Stands for the rest of the 30 s after which Kubernetes removes the failed Job.
    awx.delete("Job", job)
    awx.wait_until_ready()


def test_upgrades_migrate_first_one_at_a_time_and_a_downgrade_is_refused(sandbox, awx):
    awx.create().wait_until_ready()
    mark = sandbox.audit_mark()

    with sandbox.node.hold_waiting(awx.namespace, "demo-migration-24.9*"):
        awx.change(image=AWX_IMAGE, image_version="24.9.9").wait_for("Stalled", "ImagePullFailed", "24.9.9")
        with sandbox.node.hold_running(awx.namespace, "demo-migration-24.7*"):
            awx.change(image_version="24.7.0").wait_for(
                "Reconciling", "Migrating", "demo-migration-24.7.0 is migrating"
            )
            eventually(lambda: is_running(awx, "demo-migration-24.7.0"), PATIENCE)
            awx.change(image_version="24.8.0").wait_for(
                "Reconciling", "Migrating", "Waiting for Job demo-migration-24.7.0 to end"
            )
            assert web_image(awx) == f"{AWX_IMAGE}:24.6.1" and not awx.get("Job", "demo-migration-24.8.0")
        awx.wait_until_ready()
    assert (web_image(awx), awx.status["version"]) == (f"{AWX_IMAGE}:24.8.0", "24.8.0")
    assert [name for name in jobs_made(sandbox, mark, awx) if "migration" in name] == [
        f"demo-migration-{version}" for version in ("24.9.9", "24.7.0", "24.8.0")
    ]
    eventually(lambda: awx.names("Job") == ["demo-initialise", "demo-migration-24.8.0"])

    mark = sandbox.audit_mark()
    awx.change(image_version="24.6.1").wait_for("Stalled", "InvalidSpec", "older than AWX 24.8.0")
    assert writes(sandbox, mark, awx.namespace) == []


def test_work_is_repeated_for_a_new_volume_and_not_for_a_lost_record(sandbox, awx):
    awx.create().wait_until_ready()
    mark = sandbox.audit_mark()
    for name in awx.names("Job"):
        awx.delete("Job", name)
    awx.delete("ConfigMap", "demo-operator-state")
    eventually(lambda: awx.get("ConfigMap", "demo-operator-state"))
    awx.change(replicas=2).wait_until_ready()
    assert jobs_made(sandbox, mark, awx) == []

    awx.delete("PersistentVolumeClaim", CLAIM)
    awx.delete("StatefulSet", "demo-postgres-15")
    eventually(
        lambda: jobs_made(sandbox, mark, awx) == ["demo-migration-24.6.1", "demo-initialise"], PATIENCE
    )


def test_an_old_database_is_copied_before_anything_else_and_only_once(sandbox, awx):
    mark = sandbox.audit_mark()
    awx.put_secret("demo-old-postgres-configuration", EXTERNAL_DATABASE)
    with sandbox.node.hold_running(awx.namespace, "demo-copy-*"):
        awx.create().wait_for("Reconciling", "CopyingDatabase")
        eventually(lambda: is_running(awx, "demo-copy-database"), PATIENCE)
        assert "cannot be decrypted" in awx.wait_for("Warnings", "SecretMissing")
        awx.delete("Secret", "demo-old-postgres-configuration")
        awx.wait_for("Reconciling", "Migrating", "Waiting for Job demo-copy-database to end")
        awx.put_secret("demo-old-postgres-configuration", EXTERNAL_DATABASE)
        awx.wait_for("Reconciling", "CopyingDatabase")
    awx.wait_until_ready()
    assert jobs_made(sandbox, mark, awx) == ["demo-copy-database", "demo-migration-24.6.1", "demo-initialise"]
    assert awx.status["migratedFromSecret"] == "demo-old-postgres-configuration"


def test_an_old_database_is_not_copied_over_one_in_use(awx):
    awx.put_secret("db", EXTERNAL_DATABASE)
    awx.create(postgres_configuration_secret="db").wait_until_ready()
    awx.put_secret("demo-old-postgres-configuration", EXTERNAL_DATABASE | {"host": "old.example.org"})
    awx.wait_for("Warnings", "CopySkipped")
    assert "demo-copy-database" not in awx.names("Job")


def test_a_postgresql_13_volume_is_copied_before_awx_starts_and_then_stays(sandbox, cluster, awx):
    old_claim = "postgres-13-demo-postgres-13-0"
    body = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    cluster.create(manifest("PersistentVolumeClaim", old_claim, spec=body), awx.namespace)
    mark = sandbox.audit_mark()
    awx.create().wait_for("Stalled", "SecretMissing", "demo-postgres-configuration")
    assert writes(sandbox, mark, awx.namespace) == []

    with sandbox.node.hold_running(awx.namespace, "demo-upgrade-database-*"):
        awx.put_secret("demo-secret-key", {"secret_key": "the-old-key"})
        old = EXTERNAL_DATABASE | {"host": "demo-postgres-13", "type": "managed", "note": "kept"}
        awx.put_secret("demo-postgres-configuration", old)
        awx.wait_for("Reconciling", "UpgradingDatabase", "copying the data")
        assert awx.names("Deployment") == [] and awx.secret("demo-postgres-configuration") == old
    awx.wait_until_ready()
    assert awx.secret("demo-postgres-configuration") == old | {"host": "demo-postgres-15"}
    assert (awx.names("StatefulSet"), awx.status["upgradedPostgresVersion"]) == (["demo-postgres-15"], "15")
    assert old_claim in awx.names("PersistentVolumeClaim")
