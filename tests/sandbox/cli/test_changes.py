"""The commands that change an AWX, with the operator at work. The node is simulated."""

import pytest

from support.awx import OPERATOR, Awx


def test_diff_says_when_a_change_drains_stops_or_migrates(admin, write, awx, start_operator):
    start_operator(OPERATOR)
    older = {"image": "awx", "image_version": "24.5.0"}
    awx.with_placeholder_keys().create(**older).wait_until_ready()
    for spec, steps in [
        ({"web_replicas": 2}, []),
        ({"network_policy": True}, []),
        ({"task_pod_template": {"spec": {"dnsPolicy": "Default"}}}, ["drain"]),
        ({"task_replicas": 0}, ["drain"]),
        ({"postgres_annotations": "a: b"}, ["drain"]),
        ({"postgres_version": 16}, ["drain", "stop", "back-up", "copy"]),
        ({"image_version": "24.6.1"}, ["drain", "stop", "back-up", "migrate"]),
    ]:
        done = admin("diff", "-f", write(**older | spec), "-o", "json")
        assert (done.code, done.json["consequences"]) == (1, steps)
        assert {finding["severity"] for finding in done.json["findings"]} <= {"warning"}
    assert "stop AWX; then back up; then migrate" in admin("diff", "-f", write(**older | spec)).out


@pytest.mark.slow
def test_under_upstreams_crds_an_awx_is_upgraded_held_and_rotated(
    admin, cluster, namespace, sandbox, upstream_crds, start_operator
):
    awx = Awx(cluster, namespace).with_placeholder_keys()
    start_operator(OPERATOR)
    awx.put_secret("mine", {"password": "my own"})
    awx.create(image="awx", image_version="24.5.0", admin_password_secret="mine").wait_until_ready()
    for words, said in [
        ("upgrade --to 24.6.1", "give --yes"),
        ("upgrade --to 24.4.0 --yes", "older than 24.5.0"),
        ("rollback --yes", "no good AWXBackup from before an upgrade"),
        ("rotate admin-password", "Secret mine is yours"),
    ]:
        done = admin(*words.split())
        assert done.code == 2 and said in done.err

    with sandbox.node.fail_pods(namespace, "demo-before-upgrade-*", "[VolumeFull] It is full", exit_code=65):
        done = admin("upgrade", "--to=24.6.1", "--yes", "--timeout=2m")
    assert done.code == 1 and "BackupFailed" in done.out and "It is full" in done.out, done.out + done.err
    assert awx.template("demo-task")["spec"]["containers"][1]["image"] == "awx:24.5.0"
    done = admin("upgrade", "--to=24.6.1", "--yes", "--timeout=2m")
    assert (done.code, awx.status["version"]) == (0, "24.6.1"), done.out + done.err
    assert "AWXBackup demo-before-upgrade-" in admin("rollback", "--dry-run").out

    assert admin("hold", "--timeout=1m").code == 0 and awx.condition("Held")
    assert "Held: No job starts" in admin("status").out
    assert admin("release", "--timeout=1m").code == 0 and not awx.condition("Held")

    for what, name in [
        ("database-password", "demo-postgres-configuration"),
        ("secret-key", "demo-secret-key"),
    ]:
        before, done = awx.secret(name), admin("rotate", what, "--yes", "--timeout=2m")
        assert done.code == 0 and awx.secret(name) != before, done.out + done.err
    assert awx.secret("demo-key-in-use") == awx.secret("demo-secret-key")
    assert awx.secret("mine") == {"password": "my own"}
