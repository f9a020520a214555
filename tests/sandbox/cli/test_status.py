"""`status`, with no operator running: the tests write what one would."""

import json
import threading
import time
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from awx_operator.cli.health.run_log import NoRun, last_run
from awx_operator.core.objects import manifest
from support.awx_cases import replay
from support.waiting import eventually

VERSION = "awx.ansible.com/v1beta1"
RESOURCE = {"kind": "AWX", "metadata": {"name": "demo", "namespace": "team"}}


def holding(kind, reason, message=""):
    return {"conditions": [{"type": kind, "status": "True", "reason": reason, "message": message}]}


def set_status(awx, status):
    return awx.patch("AWX", awx.name, {"status": status}, subresource="status")


@pytest.mark.parametrize(
    ("status", "code", "head"),
    [
        ({}, 3, "Reconciling, NotSeen"),
        (holding("Ready", "Reconciled"), 0, "Ready"),
        (holding("Ready", "Reconciled") | {"observedGeneration": 0}, 3, "Reconciling, NotSeen"),
        (holding("Reconciling", "Migrating"), 3, "Reconciling, Migrating"),
        (holding("Stalled", "SecretMissing"), 1, "Stalled, SecretMissing"),
        (holding("Successful", "Successful"), 0, "Ready"),
        (holding("Failure", "Failed"), 1, "Stalled, Failed"),
    ],
)
def test_the_exit_code_follows_the_conditions(admin, awx, status, code, head):
    set_status(awx.create(), status)
    done = admin("status")
    assert done.code == code and done.out.splitlines()[0].endswith(f"/demo  {head}")
    assert "Last run: unknown, since no operator's Deployment was found" in done.out


def test_it_does_not_guess_which_instance(admin, awx):
    awx.create().client.create(manifest("AWX", "second", spec={}), awx.namespace)
    assert "name one of demo, second" in admin("status").err
    assert "no AWX third in namespace" in admin("status", "third").err


def test_an_instance_that_a_restore_has_yet_to_make_points_at_the_restore(admin, awx):
    restore = manifest("AWXRestore", "back", api_version=VERSION, spec={"deployment_name": "demo"})
    awx.client.create(restore, awx.namespace)
    for words in ([], ["demo"]):
        assert "describe awxrestore back" in admin("status", *words).err
    assert "there is no AWX in namespace" in admin("status", "other").err


def test_a_pruned_message_is_taken_from_the_event(admin, awx, upstream_crds):
    live = set_status(awx.create(), holding("Stalled", "SecretMissing", "pruned"))
    about = {"kind": "AWX", "name": "demo", "namespace": awx.namespace, "uid": live["metadata"]["uid"]}
    for name, reason in [("older", "SecretMissing"), ("newer", "SecretMissing"), ("other", "Migrating")]:
        event = manifest("Event", name, api_version="v1", involvedObject=about, reason=reason, message=name)
        awx.client.create(event, awx.namespace)
    assert admin("status", "-o", "json").json["message"] == "newer"


def test_trouble_that_upstream_misses_is_found_and_quoted_safely(admin, awx, sandbox, shared, account):
    with sandbox.node.fail_pods(awx.namespace, "awx-web-*", "FATAL: bad password recorded-password"):
        replay(awx.client, awx.namespace, "02-minimal")
        eventually(lambda: admin("status").code == 1)
        done, restricted = admin("status"), admin("status", kubeconfig=account)
    assert "Stalled, CrashLooping" in done.out and "FATAL: bad password [redacted]" in done.out
    assert "✗ Deployment awx-web  0/1 ready, CrashLooping" in done.out
    assert "CrashLooping" in restricted.out and "FATAL" not in restricted.out


def test_the_last_backup_is_the_instances_newest_good_one(admin, awx):
    awx.create()
    good = holding("Ready", "Reconciled") | {"backupClaim": "claim", "backupDirectory": "/backups/folder"}
    backups = {
        "a-newest": ("demo", good | {"completionTime": "2020-01-02T00:00:00Z", "sizeBytes": 1_230_000}),
        "b-older": ("demo", good | {"completionTime": "2020-01-01T00:00:00Z"}),
        "c-anothers": ("other", good | {"completionTime": "2020-01-03T00:00:00Z"}),
        "d-stuck": ("demo", holding("Stalled", "VolumeUnbound", "no volume")),
    }
    for name, (owner, status) in backups.items():
        awx.client.create(
            manifest("AWXBackup", name, api_version=VERSION, spec={"deployment_name": owner}), awx.namespace
        )
        awx.client.patch(VERSION, "AWXBackup", name, awx.namespace, {"status": status}, subresource="status")
    out = admin("status").out
    assert "Last backup: a-newest" in out and "1.23 MB, /backups/folder on claim claim" in out
    assert "✗ AWXBackup d-stuck  VolumeUnbound" in out and "c-anothers" not in out


def test_a_watch_shows_each_change_once_and_outlasts_an_outage(admin, awx, relay, monkeypatch):
    monkeypatch.setattr("awx_operator.cli.commands.status._SECONDS_BETWEEN_LOOKS", 0.02)
    clock = SimpleNamespace(sleep=time.sleep, monotonic=lambda: 0)
    monkeypatch.setattr("awx_operator.cli.live.polling.time", clock)
    awx.create()

    def looks():
        return sum("/secrets" in request.path for request in relay.requests)

    def let_it_look():
        before = looks()
        eventually(lambda: looks() > before + 4)

    def meanwhile():
        try:
            let_it_look()
            relay.fail(503, times=2)
            set_status(awx, holding("Ready", "Reconciled"))
            let_it_look()
        finally:
            clock.monotonic = lambda: 2

    (thread := threading.Thread(target=meanwhile)).start()
    done = admin("status", "--watch", "--timeout=1.5s", "-o", "json", kubeconfig=relay.kubeconfig)
    thread.join()
    assert [json.loads(line)["state"] for line in done.out.splitlines()] == ["Reconciling", "Ready"]
    assert done.code == 0 and done.err.count("trying again") == 1


def log_line(job, msg, name="demo", **fields):
    return json.dumps(
        {"name": name, "namespace": "team", "gvk": "g/v, Kind=AWX", "job": job, "msg": msg} | fields
    )


def test_the_last_run_is_the_newest_of_all_replicas_even_while_it_is_under_way():
    leader = [
        log_line("2", "Run started", ts=1_700_000_000_000, cause="changed"),
        log_line("2", "[playbook task start]", **{"EventData.Name": "installer : One"}),
        "[pod/a/b] "
        + log_line("2", "[playbook task end]", result="ok", duration=0.5, **{"EventData.Task": "One"}),
        log_line("3", "Run started", name="other", ts=1_800_000_000),
        log_line("2", "[playbook task start]", **{"EventData.Name": "installer : Two"}),
    ]
    former = [
        log_line("1", "Run started", ts="2020-01-01T00:00:00Z"),
        log_line("1", "Run finished", outcome="failed"),
    ]
    run = last_run(["\n".join(leader), "\n".join(former)], RESOURCE)
    assert (run.started, run.outcome) == ("2023-11-14T22:13:20Z", "running")
    assert [(task.name, task.result, task.seconds) for task in run.tasks] == [
        ("One", "ok", 0.5),
        ("Two", "running", None),
    ]


@given(st.text() | st.builds(log_line, st.just("1"), st.text(max_size=5), duration=st.text(max_size=2)))
def test_a_log_without_a_run_says_so(text):
    with pytest.raises(NoRun):
        last_run([text], RESOURCE)
