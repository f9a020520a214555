"""Schedules, buckets and the manual's ways back from a lost namespace, on real pods."""

import pytest

from node.bucket import PLACE, S3, SEALING_KEY, give_keys
from node.instance import Instance
from support.awx import Backup, Schedule, documented_example
from support.s3 import BUCKET, KEYS
from support.waiting import eventually

pytestmark = pytest.mark.node

MANUAL = "how-to/disaster-recovery.md"


def restricted_namespace(node, name):
    node.kubectl("create", "namespace", name)
    node.kubectl("label", "namespace", name, "pod-security.kubernetes.io/enforce=restricted")
    return Instance(node, namespace=name)


def test_backups_are_made_uploaded_and_pruned_and_one_outlives_its_namespace(
    node, operator, bucket, tmp_path
):
    operator.install("overlays/all-namespaces")
    awx = restricted_namespace(node, "first").apply(**documented_example("Pod Security")).wait_until_ready()
    give_keys(awx)
    awx.add_rows(20)
    rows, secrets = awx.fingerprint(), awx.secrets()
    options = {"s3": S3, "verify": True, "clean_backup_on_delete": True}
    schedule = Schedule(node.client, "first", "often").create(
        deployment_name=awx.name,
        schedule="* * * * *",
        drill_every="1w",
        time_zone="Asia/Kolkata",
        keep_count=1,
        backup=options,
    )

    oldest = eventually(lambda: schedule.status.get("lastBackup"), timeout=240, interval=1)
    assert len(bucket.files("team/awx")) == 7
    assert eventually(lambda: schedule.status.get("lastProvenBackup"), timeout=240, interval=1) == oldest
    second = eventually(lambda: (name := schedule.status["lastBackup"]) != oldest and name, 240, interval=1)
    newest = eventually(lambda: (name := schedule.status["lastBackup"]) != second and name, 240, interval=1)
    eventually(lambda: second not in schedule.names("AWXBackup"), 120, 0.2)
    assert oldest in schedule.names("AWXBackup")
    schedule.change(suspend=True).wait_until_ready()
    made = Backup(node.client, "first", newest).status
    folder = made["s3URL"].rpartition("/")[2]
    assert (
        made["verified"]
        and made["s3URL"] == f"s3://{BUCKET}/team/awx/{folder}"
        and f"/backups/{folder}".startswith(made["backupDirectory"])
    )
    assert len(bucket.files("team/awx")) == 14
    (tmp_path / "backup.key").write_text(SEALING_KEY)

    node.kubectl("delete", "namespace", "first", "--timeout=300s")
    awx = restricted_namespace(node, "rescue")
    node.follow_manual(MANUAL, "Restore from a bucket", cwd=tmp_path, folder=folder, **PLACE, **KEYS)
    assert (awx.fingerprint(), awx.secrets(), awx.decrypts()) == (rows, secrets, True)


def test_the_manual_rolls_back_in_place_and_restores_from_the_volume_alone(node, operator, awx):
    operator.install("overlays/all-namespaces")
    awx.apply().wait_until_ready().add_rows(1)
    rows, secrets = awx.fingerprint(), awx.secrets()
    noted = node.follow_manual(MANUAL, "Prepare")

    awx.sql("delete from main_jobevent")
    awx.kubectl("delete", "secret", "awx-demo-secret-key")
    node.follow_manual(MANUAL, "Roll back in place")
    assert (awx.fingerprint(), awx.secrets(), awx.decrypts()) == (rows, secrets, True)

    # Nothing is left but the volume, not even the operator or its CRDs.
    node.delete_crds()
    node.kubectl("delete", "namespace", awx.namespace, "--timeout=300s")
    operator.install("overlays/all-namespaces")
    node.follow_manual(MANUAL, "Restore from the volume", volume=noted["volume"], folder=noted["folder"])
    awx = Instance(node, namespace="rescue")
    assert (awx.fingerprint(), awx.secrets(), awx.decrypts()) == (rows, secrets, True)
