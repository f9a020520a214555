"""Shards and Leases: whatever happens to them, no resource is run by two operators at once."""

import signal
import time
from contextlib import suppress

import psutil
import pytest

from ansible_operator.controller.lease import Sighting
from ansible_operator.process.tenure import now
from support.waiting import consistently, eventually
from support.widgets import API_VERSION, PREFIX, is_gone

# Holds a lock for as long as the file `hold` exists, and notes who ran and whether the lock was taken.
EXCLUSIVE = """
- shell: |
    exec 9>{{ here }}/lock
    flock --nonblock 9 || echo overlap >> {{ here }}/turns
    echo $$ >> {{ here }}/calls
    echo $SHARD >> {{ here }}/turns
    while [ -e {{ here }}/hold ]; do sleep 0.05; done
"""
LEASE = "coordination.k8s.io/v1", "Lease"
pytestmark = pytest.mark.slow


@pytest.fixture
def open_shard(open_shop, namespace):
    def start(name, *, selector=None, lease=None, **options):
        return open_shop(
            f"--watch-label-selector={selector or f'shard={name}'}",
            "--leader-elect",
            f"--leader-election-id={lease or name}",
            f"--leader-election-namespace={namespace}",
            "--leader-elect-lease-duration=7s",
            "--leader-elect-renew-deadline=5s",
            namespace=namespace,
            env={"SHARD": name},
            **options,
        )

    return start


def held_widget(shop, shard):
    """One whose run in that shard has begun, and goes on until it is let go."""
    widget = shop.widget(EXCLUSIVE)
    (widget.here / "hold").touch()
    move(widget, shard)
    eventually(lambda: turns(widget) == [shard], timeout=60)
    return widget


def move(widget, shard):
    widget.patch({"metadata": {"labels": {"shard": shard}}})


def turns(widget):
    return widget.read("turns").split() if (widget.here / "turns").exists() else []


def claims(shop):
    return [
        x for x in shop.cluster.list(*LEASE, shop.namespace) if x["metadata"]["name"].startswith("claim-")
    ]


def test_a_resource_changes_shard_only_after_its_run_has_ended(open_shard):
    a, b = open_shard("a"), open_shard("b")
    widget = held_widget(a, "a")
    replacement = widget.get()
    replacement["metadata"] |= {"labels": {"shard": "b"}, "annotations": {}}  # as `kubectl replace` does
    a.cluster.request("PUT", a.cluster.path(*widget._address, a.namespace), replacement)
    assert "the Lease a still holds" in b.operator.wait_for_log("Waiting for a claim")["message"]
    consistently(lambda: turns(widget) == ["a"], duration=1.5)

    (widget.here / "hold").unlink()
    b.operator.wait_for_log("Run finished", outcome="succeeded")
    assert turns(widget) == ["a", "b"]
    assert not a.operator.metric("ansible_operator_resource_condition", name=widget.name)
    assert not a.operator.metric("resource_created_at_seconds", name=widget.name)
    [claim] = claims(a)
    assert claim["metadata"]["annotations"][PREFIX + "shard"] == "b"

    a.cluster.delete(*LEASE, claim["metadata"]["name"], a.namespace)
    widget.patch({"spec": {"size": 2}})
    eventually(lambda: claims(a))

    for shard in "ababab":
        move(widget, shard)
        time.sleep(0.15)
    eventually(lambda: turns(widget)[-1] == "b" and not b.run_processes() and not a.run_processes())
    widget.delete()
    eventually(lambda: not claims(a))
    assert "overlap" not in turns(widget)


def test_a_resource_that_a_run_makes_joins_its_shard_and_others_can_be_read(open_shard):
    shop = open_shard("a")
    elsewhere = shop.widget(metadata={"labels": {"shard": "b"}})
    child = "{apiVersion: test.example.com/v1, kind: Widget, metadata: {name: %s, namespace: %s}}"
    maker = shop.widget(
        f"""
        - ansible_operator.kube.apply: {{objects: [{child % ("built-in", shop.namespace)}]}}
        - kubernetes.core.k8s: {{definition: {child % ("stock", shop.namespace)}}}
        - ansible_operator.kube.read: {{objects: [{child.split(", metadata")[0]}, labels: {{shard: b}}}}]}}
          register: read
          failed_when: read.found[0] | length == 0
        """,
        metadata={"labels": {"shard": "a", "other": "label"}},
    ).succeed()
    for name in ("built-in", "stock"):
        shop.operator.wait_for_log("Run started", name=name)
        assert shop.get("Widget", name, API_VERSION)["metadata"]["labels"] == {"shard": "a"}
    assert not elsewhere.logs("Run started")
    shop.cluster.patch(
        API_VERSION, "Widget", "built-in", shop.namespace, {"metadata": {"labels": {"shard": "b"}}}
    )
    assert maker.run_again()["outcome"] == "succeeded"
    assert shop.get("Widget", "built-in", API_VERSION)["metadata"]["labels"] == {"shard": "b"}


def test_of_two_shards_that_both_match_one_runs_and_a_dead_one_is_outlived(open_shard):
    a = open_shard("a")
    widget = held_widget(a, "a")
    b = open_shard("b", selector="shard notin (c)")
    b.operator.wait_for_log("Waiting for a claim")
    assert turns(widget) == ["a"]
    a.operator.send_signal(signal.SIGKILL)
    eventually(lambda: len(turns(widget)) > 1, timeout=60)
    assert turns(widget) == ["a", "b"]


@pytest.mark.parametrize("frozen", ["the operator alone", "its whole tree"])
def test_a_frozen_leader_does_nothing_after_its_lease(open_shard, sandbox, relay, frozen):
    old = open_shard("old", selector="shard", lease="one", kubeconfig=relay.kubeconfig)
    widget = held_widget(old, "old")
    new = open_shard("new", selector="shard", lease="one", wait=False)
    tree = [psutil.Process(old.operator.pid)]
    tree += old.operator.descendants() if frozen == "its whole tree" else []
    for process in tree:
        with suppress(psutil.NoSuchProcess):
            process.suspend()
    try:
        (widget.here / "hold").unlink() if frozen == "its whole tree" else None
        new.operator.wait_for_log("Became the leader")
        if frozen == "the operator alone":
            assert is_gone(widget.pids()[0])
            (widget.here / "hold").unlink()
        new.operator.wait_for_log("Run finished", outcome="succeeded")
        since = len(relay.requests)
    finally:
        for process in reversed(tree):
            with suppress(psutil.NoSuchProcess):
                process.resume()
    eventually(lambda: len(old.operator.find_logs("Waiting for the Lease")) == 2)
    assert not old.run_processes()
    assert [r.path for r in relay.requests[since:] if r.method != "GET" and "/leases" not in r.path] == []
    assert widget.conditions()["Ready"]["status"] == "True"
    if frozen == "the operator alone":  # a frozen process keeps its lock, though it does nothing
        assert turns(widget) == ["old", "new"]


def test_a_leader_that_is_cut_off_has_ended_its_run_before_another_starts(open_shard, relay):
    a, b = open_shard("a", kubeconfig=relay.kubeconfig), open_shard("b")
    widget = held_widget(a, "a")
    relay.black_hole()
    move(widget, "b")
    eventually(lambda: len(turns(widget)) > 1, timeout=60)
    assert turns(widget) == ["a", "b"]
    assert not b.operator.find_logs("Still waiting for a claim")

    # It leads again, with no memory of its claim, and so waits for the other shard's run.
    move(widget, "a")
    relay.heal()
    a.operator.wait_for_log("Waiting for a claim")
    assert turns(widget) == ["a", "b"]
    (widget.here / "hold").unlink()
    eventually(lambda: turns(widget) == ["a", "b", "a"], timeout=60)


def test_a_slow_answer_does_not_make_a_lease_look_expired():
    sighting, lease = Sighting(15), {"spec": {"holderIdentity": "a", "leaseDurationSeconds": 0.05}}
    asked_at = now()
    assert not sighting.has_expired(lease, asked_at)
    time.sleep(0.1)
    assert not sighting.has_expired(lease, asked_at)
    assert sighting.has_expired(lease, now())


def test_a_shard_needs_a_lease_and_a_selector_that_can_match(open_shop):
    operator = open_shop("--watch-label-selector=a=b", wait=False).operator
    assert operator.wait() == 1
    assert "needs --leader-elect" in operator.logs[-1]["msg"]
    operator = open_shop("--watch-label-selector=shard: a", wait=False).operator
    assert operator.wait() == 2
    assert "--watch-label-selector: 'shard: a' is none of" in operator.output
