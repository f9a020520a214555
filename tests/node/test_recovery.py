"""Schedules, buckets and the manual's ways back from a lost namespace, on real pods."""

import pytest

from awx_operator.core.objects import manifest
from awx_operator.manifests.parts import variables
from node.instance import Instance
from support.awx import Awx, Backup, Schedule, documented_example
from support.s3 import BUCKET, KEYS, Bucket, identities, server_arguments
from support.waiting import eventually

pytestmark = pytest.mark.node

MANUAL = "how-to/disaster-recovery.md"


@pytest.fixture
def bucket(node):
    node.lab.add_packaged("rclone")
    node.kubectl("create", "namespace", "storage")
    start = 'printenv IDENTITIES >/tmp/identities.json; exec weed "$@"'
    arguments = server_arguments("/tmp", "127.0.0.1", 8333, "-s3.ip.bind=0.0.0.0")
    container = {
        "name": "s3",
        "image": node.lab.add_packaged("seaweedfs"),
        "command": ["sh", "-c", start, "weed", *arguments],
        "env": variables(IDENTITIES=identities()),
    }
    pod = {"containers": [container], "terminationGracePeriodSeconds": 0}
    node.client.create(manifest("Pod", "s3", {"app": "s3"}, spec=pod), "storage")
    service = manifest("Service", "s3", spec={"selector": {"app": "s3"}, "ports": [{"port": 8333}]})
    address = node.client.create(service, "storage")["spec"]["clusterIP"]
    return Bucket(f"http://{address}:8333", node.lab.in_network()).make()


def restricted_namespace(node, name):
    node.kubectl("create", "namespace", name)
    node.kubectl("label", "namespace", name, "pod-security.kubernetes.io/enforce=restricted")
    Awx(node.client, name).put_secret("bucket", KEYS)
    return Instance(node, namespace=name)


def test_backups_are_made_uploaded_and_pruned_and_one_outlives_its_namespace(node, operator, bucket):
    operator.install("overlays/all-namespaces")
    s3 = {
        "bucket": BUCKET,
        "prefix": "/team/awx/",
        "endpoint": "http://s3.storage.svc:8333",
        "secret": "bucket",
    }
    awx = restricted_namespace(node, "first").apply(**documented_example("Pod Security")).wait_until_ready()
    awx.add_rows(20)
    rows, secrets = awx.fingerprint(), awx.secrets()
    options = {"s3": s3, "verify": True, "clean_backup_on_delete": True}
    schedule = Schedule(node.client, "first", "often").create(
        deployment_name=awx.name, schedule="* * * * *", time_zone="Asia/Kolkata", keep_count=1, backup=options
    )

    oldest = eventually(lambda: schedule.status.get("lastBackup"), timeout=240, interval=1)
    assert len(bucket.files("team/awx")) == 4
    newest = eventually(lambda: (name := schedule.status["lastBackup"]) != oldest and name, 240, interval=1)
    eventually(
        lambda: schedule.get("AWXBackup", oldest) is None or oldest not in schedule.names("AWXBackup"),
        120,
        0.2,
    )
    schedule.change(suspend=True).wait_until_ready()
    made = Backup(node.client, "first", newest).status
    folder = made["s3URL"].rpartition("/")[2]
    assert (
        made["verified"]
        and made["s3URL"] == f"s3://{BUCKET}/team/awx/{folder}"
        and f"/backups/{folder}".startswith(made["backupDirectory"])
    )
    assert min(bucket.files("team/awx")) == f"{folder}/awx_object"

    node.kubectl("delete", "namespace", "first", "--timeout=300s")
    awx = restricted_namespace(node, "rescue")
    node.follow_manual(MANUAL, "Restore from a bucket", folder=folder, **s3, **KEYS)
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
