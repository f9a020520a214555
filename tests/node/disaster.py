"""The loss of a namespace and its volumes, with only the bucket and the keys left."""

import base64
import json
import secrets
import subprocess
import sys

from awx_operator.core.objects import name_of
from node.bucket import PLACE, S3, SEALING_KEY, give_keys
from support.awx import Awx, MeshIngress, Schedule
from support.s3 import BUCKET, KEYS
from support.waiting import eventually

MANUAL = "how-to/disaster-recovery.md"
PROJECTS = "/var/lib/awx/projects"
# Only the task pod's node can mount it.
SPEC = {"projects_persistence": True, "projects_storage_access_mode": "ReadWriteOnce"}


def in_projects(awx, script, stdin=""):
    words = ["sh", "-ec", f"cd {PROJECTS}; {script}"]
    return awx.kubectl("exec", "-i", f"deployment/{awx.name}-task", "--", *words, stdin=stdin)


def manual_projects(awx):
    return in_projects(
        awx,
        "for top in [!_]*/; do find \"$top\" -printf '%p %m %l\\n' -type f -exec sha256sum {} +; done | sort",
    )


def command(node, *words):
    line = [sys.executable, "-m", "awx_operator", *words, f"--kubeconfig={node.kubeconfig}"]
    return subprocess.run(line, capture_output=True, text=True, timeout=900)


def lose_and_rescue(awx, bucket, folder):
    """Returns the restored AWX, live."""
    node, planted = awx.node, secrets.token_hex()
    resource = Awx(node.client, awx.namespace, awx.name)
    give_keys(awx)
    in_projects(
        awx,
        f"""mkdir -p "it's mine/roles" _7__from_git; cd "it's mine"; echo {planted} >vault; chmod 600 vault
        ln -s vault link; head -c 9000000 /dev/urandom >blob; touch ../_7__from_git/cached""",
    )
    # Together they are over the size of one Secret.
    for name in ("large-one", "large-two"):
        resource.put_secret(name, {"value": planted * 12000})
    volumes = [{"name": name, "secret": {"secretName": name}} for name in ("large-one", "large-two")]
    resource.change(extra_volumes=json.dumps(volumes)).wait_until_ready(900)
    resource.patch(
        "AWX", awx.name, {"metadata": {"labels": {"team": planted[:20]}, "annotations": {"owner": "ops"}}}
    )
    MeshIngress(node.client, awx.namespace, "hop").create(
        deployment_name=awx.name, external_hostname="hop.example.org"
    ).wait_until_ready(400)
    Schedule(node.client, awx.namespace, "yearly").create(
        deployment_name=awx.name, schedule="@yearly", backup={"s3": S3}
    )
    before = awx.fingerprint(), awx.secrets(), manual_projects(awx)

    backup = awx.backup("last", s3=PLACE | {"secret": "s3-key"}, use_db_compression=False)
    said = backup.wait_for("Stalled", "EncryptionUndecided", timeout=400)
    assert "s3.encryption_secret" in said and "none" in said
    assert backup.status["backupDirectory"] and bucket.files() == []
    assert backup.change(s3=S3).wait_until_ready().status["sealed"]
    bucket.rclone("copy", f"s3:{BUCKET}", folder / "raw")
    stored = b"".join(file.read_bytes() for file in (folder / "raw").rglob("*") if file.is_file())
    words = [
        planted[:20],
        before[1]["secret-key"]["secret_key"],
        before[1]["admin-password"]["password"],
        awx.name,
    ]
    encoded = [base64.b64encode(word.encode()).decode()[:24].rstrip("=") for word in words]
    assert len(stored) > 10**7 and not [
        word for word in (*words, *encoded, "main_credential") if word.encode() in stored
    ]

    claimed = [claim["spec"]["volumeName"] for claim in resource.list("PersistentVolumeClaim")]
    node.drop_backups()
    node.kubectl("delete", "namespace", awx.namespace, "--timeout=300s")
    node.kubectl("delete", "persistentvolume", "--ignore-not-found", *claimed)

    node.kubectl("create", "namespace", "rescue")
    rescued = type(awx)(node, awx.name, "rescue")
    give_keys(rescued)
    place = [
        f"--s3=s3://{BUCKET}/{PLACE['prefix']}",
        f"--s3-endpoint={PLACE['endpoint']}",
        "--s3-secret=s3-key",
    ]
    listed = command(node, "backups", "-n", "rescue", *place, "--encryption-secret=backup-key", "-o", "json")
    (found,) = json.loads(listed.stdout or listed.stderr)
    assert (found["awx"], found["sealed"], found["projects"], found["problem"]) == (awx.name, True, True, "")
    rescued.kubectl("delete", "secret", "s3-key", "backup-key")

    (folder / "backup.key").write_text(f"{SEALING_KEY}\n")
    variables = {"cwd": folder, "folder": found["folder"], **PLACE, **KEYS}
    node.follow_manual(
        "how-to/encrypt-backups.md",
        "Open a backup without the operator",
        **variables | {"endpoint": bucket.endpoint},
    )
    assert "main_credential" in (folder / "contents.txt").read_text()
    node.follow_manual(MANUAL, "Restore from a bucket", **variables)

    assert (rescued.fingerprint(), rescued.secrets(), manual_projects(rescued)) == before
    assert "_7__from_git" not in in_projects(rescued, "ls -A") and ".restoring" not in in_projects(
        rescued, "ls -A"
    )
    resource, marks = Awx(node.client, "rescue", awx.name), rescued.get()["metadata"]
    assert (marks["labels"]["team"], marks["annotations"]["owner"]) == (planted[:20], "ops")
    assert resource.secret("large-two") == {"value": planted * 12000}
    companions = [MeshIngress(node.client, "rescue", "hop"), Schedule(node.client, "rescue", "yearly")]
    for companion in companions:
        companion.wait_for("Reconciling", "Held")
    assert "hop" not in resource.names("Deployment")
    node.follow_manual(MANUAL, "Make the restored AWX live")
    for companion in companions:
        companion.wait_until_ready(900)
    eventually(lambda: not resource.condition("Held"), 600, 1)
    assert not [
        name
        for name in map(name_of, resource.list("Secret") + resource.list("Pod"))
        if name.startswith("rescue-")
    ]
    return rescued.wait_until_settled()
