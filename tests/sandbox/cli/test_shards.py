"""The commands where several operators share a namespace. The simulated node runs none of them."""

import tarfile

import pytest
import yaml

from awx_operator.core.objects import manifest
from support.paths import ROOT
from support.waiting import eventually

pytestmark = pytest.mark.slow

SHARD = "awx.ansible.com/shard"
VERSION = "awx.ansible.com/v1beta1"


@pytest.fixture
def shard(cluster, namespace):
    """Adds the shipped Deployment under another name. All of them select the same pod labels."""
    for file in ("rbac/service_account", "rbac/manager", "rbac/leader_election", "manager/environment"):
        for item in yaml.safe_load_all((ROOT / f"config/{file}.yaml").read_text()):
            cluster.create(item, namespace)

    def add(name, *args, replicas=1, **variables):
        deployment = yaml.safe_load((ROOT / "config/manager/manager.yaml").read_text())
        deployment["metadata"]["name"], deployment["spec"]["replicas"] = name, replicas
        (container,) = deployment["spec"]["template"]["spec"]["containers"]
        container["args"] += [*args, f"--leader-election-id={name}"]
        container["env"] += [{"name": key, "value": value} for key, value in variables.items()]
        cluster.create(deployment, namespace)

    return add


def label(awx, value):
    awx.patch("AWX", awx.name, {"metadata": {"labels": {SHARD: value, "team": "red"}}})


def checks(admin, name, *words):
    found = admin("doctor", "-o", "json", *words).json["checks"]
    return [f"{item['level']}: {item['message']}" for item in found if item["check"] == name]


def test_status_reads_only_the_log_of_the_instances_shard(admin, awx, shard, relay):
    shard("a", f"--watch-label-selector={SHARD}=a")
    shard("b", "--watch-label-selector", f"{SHARD} in ($(OWN))", OWN="b")
    shard("rest", f"--watch-label-selector={SHARD} notin (a,b)")
    eventually(lambda: [pod["status"]["phase"] for pod in awx.list("Pod")] == ["Running"] * 3)
    awx.create()
    for value, expected in (("a", "a"), ("b", "b"), (None, "rest")):
        label(awx, value)
        relay.requests.clear()
        assert admin("status", "-o", "json", kubeconfig=relay.kubeconfig).json["warnings"] == []
        asked = [item.path.partition("/pods/")[2] for item in relay.requests if "/log?" in item.path]
        assert [path.partition("-")[0] for path in asked] == [expected]


def test_each_command_says_when_no_shard_matches(admin, awx, shard, write):
    shard("a", f"--watch-label-selector={SHARD}=a")
    awx.create()
    advice = f"so no operator acts there; give labels that match `{SHARD}=a`"
    sentence = f"no shard's selector matches AWX demo, {advice}"
    status = admin("status").out
    assert f"! {sentence}" in status and "Last run: unknown, since no shard serves it" in status
    assert checks(admin, "Operator")[-1] == f"warning: {sentence}"
    assert sentence in admin("diff", "--summary").out
    assert f"matches AWXBackup stray, {advice}" in admin("backup", "--name=stray", "--no-wait").err

    label(awx, "a")
    assert admin("status", "-o", "json").json["warnings"] == [sentence.replace("AWX demo", "AWXBackup stray")]
    assert "matches AWXBackup stray, AWX new, so" in checks(admin, "Operator", "-f", write(name="new"))[-1]


def test_doctor_judges_each_shard_by_its_own_pods_and_resources(admin, awx, shard, sandbox, tmp_path):
    label(awx.create(), "a")
    shard("a", f"--watch-label-selector={SHARD}=a")
    shard("b", f"--watch-label-selector={SHARD}=b", replicas=0)
    image = awx.get("Deployment", "a")["spec"]["template"]["spec"]["containers"][0]["image"]
    healthy = [
        f"ok: {awx.namespace}/a runs {image} for `{SHARD}=a`",
        f"ok: {awx.namespace}/b is scaled to zero, and no resource depends on it",
    ]
    eventually(lambda: checks(admin, "Operator") == healthy)
    assert [line[:3] for line in checks(admin, "Permissions", "--bundle")] == ["ok:"]
    with tarfile.open(tmp_path / "awx-support.tar.gz") as archive:
        assert [name[-6:] for name in archive.getnames() if "/Deployment/" in name] == ["a.yaml", "b.yaml"]

    label(awx, "b")
    with sandbox.node.hold_waiting(awx.namespace, "c-*"), sandbox.node.hold_running(awx.namespace, "d-*"):
        for name, selector in (("c", f"{SHARD}=c"), ("d", f"{SHARD}=d"), ("e", "shard in a")):
            shard(name, f"--watch-label-selector={selector}")
        eventually(lambda: "cannot pull" in checks(admin, "Operator")[2])
        _, stopped, _, starting, mistyped = checks(admin, "Operator")
    assert stopped == f"failed: {awx.namespace}/b is scaled to zero; scale it to 1"
    assert starting == "warning: Waiting for Deployment d to be ready"
    assert mistyped.startswith("failed: ") and "`shard in a`, which is not a selector" in mistyped


def test_only_a_shard_must_be_able_to_give_its_claims_up(admin, awx, shard):
    rule = {
        "apiGroups": ["coordination.k8s.io"],
        "resources": ["leases"],
        "verbs": ["get", "create", "update"],
    }
    awx.patch("Role", "leader-election-role", {"rules": [rule]})
    shard("whole")
    eventually(lambda: checks(admin, "Permissions")[0].startswith("ok: "))
    shard("a", f"--watch-label-selector={SHARD}=a")
    eventually(lambda: "may not list/delete leases" in checks(admin, "Permissions")[0])


def test_diff_takes_the_variables_of_the_instances_shard(admin, awx, shard):
    for name in "ab":
        shard(name, f"--watch-label-selector={SHARD}={name}", RELATED_IMAGE_AWX_REDIS=f"{name}/redis:7")
    label(awx.create(), "b")
    assert "image: b/redis:7" in admin("diff").out


def test_a_backup_and_a_restore_go_to_the_shard_of_their_instance(admin, awx, shard):
    def labels(*words):
        return admin(*words, "--dry-run", "-o", "json").json["metadata"].get("labels")

    label(awx.create(), "a")
    backup = manifest("AWXBackup", "old", {SHARD: "b"}, spec={"deployment_name": "gone"})
    awx.client.create(backup, awx.namespace)
    status = {"status": {"backupDirectory": "/backups/folder"}}
    awx.client.patch(VERSION, "AWXBackup", "old", awx.namespace, status, subresource="status")
    assert labels("backup") is None

    shard("both", f"--watch-label-selector={SHARD} in (a,b)")
    assert labels("backup") == labels("restore", "demo", "--from-backup=old") == {SHARD: "a"}
    assert labels("restore", "new", "--from-backup=old") == {SHARD: "b"}
