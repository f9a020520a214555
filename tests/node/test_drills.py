"""Drills on real pods. AWX is the stand-in."""

import pytest

from awx_operator.core.objects import name_of
from node.bucket import S3, give_keys
from node.disaster import command
from node.volumes import shell_on
from support.awx import Awx, Drill
from support.waiting import eventually

pytestmark = [pytest.mark.node, pytest.mark.timeout(1800)]

KINDS = ("Pod", "Job", "Secret", "ConfigMap", "PersistentVolumeClaim")


def drill(awx, name, **spec):
    return Drill(awx.node.client, awx.namespace, name).create(deployment_name=awx.name, **spec)


def leftovers(awx):
    """Every drill's name begins with `try-`."""
    found = (name for kind in KINDS for name in Awx(awx.node.client, awx.namespace).names(kind))
    return [name for name in found if name.startswith(("try-", f"{awx.name}-rehearsal"))]


def failure(drill, reason):
    said = drill.wait_for("Stalled", reason, timeout=300)
    eventually(lambda: drill.status.get("passed") is False)
    return said


def test_a_drill_passes_on_a_good_backup_and_names_each_fault_of_a_bad_one(node, operator, awx, bucket):
    node.lab.add_awx_standin("24.5.0")
    operator.install()
    awx.apply(image="quay.io/ansible/awx", image_version="24.5.0").wait_until_ready().add_rows(5)
    give_keys(awx)
    pods, good = {name_of(pod) for pod in awx.pods()}, awx.backup("good", s3=S3).wait_until_ready().status

    passed = drill(awx, "try-good", backup_name="good").wait_until_ready(300).status
    assert (passed["source"], passed["image"], passed["migrations"]) == (
        good["s3URL"],
        "quay.io/ansible/awx:24.5.0",
        0,
    )
    assert passed["rows"] > 5000 and passed["credentials"] == int(
        awx.sql("select count(*) from main_credential")[0]
    )
    assert passed["provenTime"] and passed["durationSeconds"] > 0
    rehearsal = command(node, "upgrade", "-n", awx.namespace, "--to=24.6.1", "--rehearse")
    assert rehearsal.returncode == 0 and "24.6.1 applied 2 migrations in" in rehearsal.stdout, rehearsal

    # Its pod is killed at work, then the operator, and then the drill itself is deleted.
    killed = drill(awx, "try-killed", backup_name="good", scratch_storage_class="standard")
    for victim in ("awx.ansible.com/job=drill", "control-plane=controller-manager"):
        eventually(
            lambda: any(
                pod["status"]["phase"] == "Running" for pod in node.pods("awx.ansible.com/job=drill")
            ),
            200,
            0.2,
        )
        awx.kubectl("delete", "pod", "-l", victim, "--grace-period=1")
    killed.wait_until_ready(400)
    deleted = drill(awx, "try-deleted", backup_name="good", scratch_storage_class="standard")
    eventually(
        lambda: [name for name in deleted.names("PersistentVolumeClaim") if name.startswith("try-deleted")],
        200,
        0.2,
    )
    deleted.delete("AWXDrill", deleted.name)

    with shell_on(node, good["backupClaim"]) as shell:
        shell(
            f"""for copy in cut keyless; do cp -r {good["backupDirectory"]} $copy; done
            truncate -s -2000 cut/tower.db
            sed -i -E 's/(secret_key: )[A-Za-z0-9+\\/=]+/\\1d3Jvbmc=/' keyless/secrets.yml
            sed -i /secrets.yml/d keyless/manifest.yml"""
        )
    on_claim = {"backup_pvc": good["backupClaim"]}
    assert "tower.db differs from its checksum" in failure(
        drill(awx, "try-cut", backup_dir="cut", **on_claim), "BackupDamaged"
    )
    assert "does not decrypt" in failure(drill(awx, "try-key", backup_dir="keyless", **on_claim), "WrongKey")
    bucket.rclone("purge", good["s3URL"].replace("://", ":"))
    assert "has no folder" in failure(drill(awx, "try-gone", backup_name="good"), "BackupMissing")
    assert '"passed":false' in awx.kubectl(
        "get", "awxbackup/good", "-o", r"jsonpath={.metadata.annotations.awx\.ansible\.com/proof}"
    )

    awx.sql("alter table django_migrations add constraint planted check (name not like '0195%')")
    awx.backup("doomed").wait_until_ready()
    rehearsal = command(node, "upgrade", "-n", awx.namespace, "--to=24.6.1", "--rehearse")
    assert rehearsal.returncode == 1 and "MigrationFailed" in rehearsal.stdout, rehearsal
    assert "main.0195" in rehearsal.stdout and "planted" in rehearsal.stdout

    eventually(lambda: leftovers(awx) == [], 90, 1)
    assert {name_of(pod) for pod in awx.pods() if "job-name" not in pod["metadata"]["labels"]} <= pods
