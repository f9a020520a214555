"""What keeps a large fleet in bounds: limits, the rate of requests, and the order of work at a start."""

import argparse
import asyncio
import os
import re
import subprocess
import sys
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_operator.config.flags import add_flags, settings_from
from ansible_operator.kube.client import _retry_after
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.interests import Interests, View
from ansible_operator.kube.objects import MERGE_PATCH, Kind
from ansible_operator.kube.pacing import Pace, Throttle
from ansible_operator.kube.selectors import Selector
from ansible_operator.process.limits import Limits
from support.waiting import consistently, eventually
from support.widgets import crd, watch

MIB = 2**20
THINGS = Kind("example.com/v1", "Thing", "things", namespaced=True, watchable=True, has_status=True)
HELD = "- shell: echo $$ >> {{ here }}/calls; while [ -e {{ here }}/../hold ]; do sleep 0.05; done"


@pytest.mark.parametrize(
    ("membership", "files", "cpus", "runs"),
    [
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 64, 0),
        ("0::/", {"cpu.max": "150000 100000", "memory.max": 960 * MIB}, 2, 12),
        ("0::/", {"cpu.max": "5000 100000", "memory.max": 128 * MIB}, 1, 2),
        ("0::/pod/app", {"pod/app/memory.max": "max", "pod/memory.max": 320 * MIB}, 64, 2),
        ("0::/pod/app", {"pod/app/cpu.max": "800 100", "pod/cpu.max": "400 100"}, 4, 0),
        (
            "4:memory:/outside\n3:cpu,cpuacct:/outside",
            {
                "cpu/cpu.cfs_quota_us": 300,
                "cpu/cpu.cfs_period_us": 100,
                "memory/memory.limit_in_bytes": 2**29,
            },
            3,
            5,
        ),
        (
            "4:memory:/\n3:cpu,cpuacct:/",
            {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100, "memory/memory.limit_in_bytes": 2**62},
            64,
            0,
        ),
        (None, {}, 64, 0),
    ],
)
def test_limits_are_read_from_either_version_of_cgroups(tmp_path, monkeypatch, membership, files, cpus, runs):
    """The cgroup files are simulated."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    paths = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (paths | ({"proc/self/cgroup": membership} if membership else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    limits = Limits(tmp_path)
    assert (limits.cpus, limits.runs_for_each_kind, limits.runs_in_all) == (cpus, max(2, cpus), runs)


@given(st.integers(1, 50), st.integers(1, 10), st.lists(st.floats(0, 0.3), max_size=60))
def test_a_pace_allows_a_burst_and_then_its_rate(rate, burst, gaps):
    pace, now, starts = Pace(rate, burst), 0, []
    for gap in gaps:
        now += gap
        starts.append(now + (delay := pace.book(now)))
        assert len(starts) > burst or delay < 1e-9
    for first, start in enumerate(starts):
        for count, end in enumerate(starts[first:], 1):
            assert count <= burst + 1 + (end - start) * rate + 1e-6


def test_requests_that_waited_out_a_pause_still_keep_to_the_rate():
    async def waits():
        throttle = Throttle(20, 1)
        throttle.pause("GET", "/api/v1/pods", 0.3)
        return sorted(await asyncio.gather(*(throttle.wait("GET", "/api/v1/pods") for _ in range(4))))

    assert all(waited >= 0.29 + 0.05 * place for place, waited in enumerate(asyncio.run(waits())))


@pytest.mark.parametrize(
    ("refused", "held", "free"),
    [
        ("GET /api/v1/namespaces/a/pods?watch=1", "GET /api/v1/pods", "GET /api/v1/namespaces/a/pods/x"),
        ("PUT /apis/g/v1/namespaces/a/xs/x", "PUT /apis/g/v1/namespaces/b/xs/y", "PUT /apis/g/v1/ys/x"),
        ("GET /api/v1/namespaces/a", "GET /api/v1/namespaces/b", "PATCH /api/v1/namespaces/a"),
        ("POST /api/v1/pods/x/eviction", "POST /api/v1/pods/x/eviction", "POST /api/v1/pods/y/eviction"),
    ],
)
def test_a_long_pause_refuses_requests_of_its_sort_and_no_others(refused, held, free):
    throttle = Throttle(0, 0)
    throttle.pause(*refused.split(), 120)
    with pytest.raises(ApiError, match="busy, and has asked for 2m more"):
        asyncio.run(throttle.wait(*held.split()))
    assert asyncio.run(throttle.wait(*free.split())) == 0


@pytest.mark.parametrize(
    ("words", "environ", "runs"),
    [
        ([], {}, 3),
        (["--max-concurrent-reconciles=1"], {}, 3),
        (["--max-concurrent-reconciles=999"], {}, 999),
        ([], {"WORKER_WIDGET_EXAMPLE_COM": "8"}, 8),
        (["--max-concurrent-reconciles=999", "--max-concurrent-runs=2"], {}, 2),
        (["--max-concurrent-runs=0"], {}, 0),
    ],
)
def test_the_memory_limit_overrides_no_number_that_was_given(monkeypatch, tmp_path, words, environ, runs):
    monkeypatch.setattr(Limits, "memory", 384 * MIB)
    monkeypatch.setattr(os, "environ", environ)
    parser = argparse.ArgumentParser()
    add_flags(parser, watches_file=tmp_path, reconcile_period="0")
    assert settings_from(parser.parse_args(words), tmp_path).max_concurrent_runs == runs


def test_retry_after_is_seconds_or_a_date_and_has_a_bound():
    def seconds(text):
        return _retry_after(SimpleNamespace(headers={"Retry-After": text}))

    assert [seconds(text) for text in ("7", "86400", "soon", "", "-1", formatdate(0))] == [7, 300, 0, 0, 0, 0]
    assert 20 < seconds(formatdate(time.time() + 30, usegmt=True)) <= 30


labelings = st.dictionaries(st.sampled_from("abc"), st.sampled_from("12"), max_size=3)
views = st.builds(
    lambda namespace, labels, absent: View(
        THINGS, namespace, Selector.of(labels, [(name, "DoesNotExist", frozenset()) for name in absent])
    ),
    st.sampled_from(["", "x", "y"]),
    labelings,
    st.lists(st.sampled_from("abc"), max_size=1),
)


@given(st.lists(st.tuples(views, st.sampled_from("rst"), st.booleans()), max_size=12), labelings)
def test_the_index_of_interests_finds_what_a_search_would(holds, labels):
    interests, key = Interests(), THINGS.key("x", "thing")
    for view, reader, _ in holds:
        interests.add(view, THINGS.key("x", reader))
    for view, reader, kept in holds:
        if not kept:
            interests.remove(view, THINGS.key("x", reader))
    expected = {reader for view, reader, kept in holds if kept and view.covers(key, labels)}
    assert sorted(reader.name for reader in interests.readers_of(key, labels)) == sorted(expected)


@pytest.mark.slow
def test_runs_of_all_kinds_share_one_limit_but_each_kind_may_have_one(open_shop, cluster):
    cluster.install_crds(crd("Plain"))
    flags = "--max-concurrent-reconciles=4", "--max-concurrent-runs=2"
    shop = open_shop(*flags, watches=[watch(), watch("Plain")])
    (shop.folder / "roles").mkdir()
    (shop.folder / "roles/hold").touch()
    crowd = [shop.widget(HELD) for _ in range(4)]
    eventually(lambda: crowd[0].pids() and crowd[1].pids())
    others = [shop.widget(HELD, kind="Plain") for _ in range(2)]
    eventually(others[0].pids)
    consistently(lambda: len(shop.operator.find_logs("Run started")) == 3, duration=1)
    (shop.folder / "roles/hold").unlink()
    for widget in crowd + others:
        widget.succeed()


def test_requests_keep_to_the_rate_and_the_lease_does_not_wait_for_them(open_shop, namespace):
    election = ["--leader-elect", "--leader-election-id=one", f"--leader-election-namespace={namespace}"]
    shop = open_shop("--kube-api-qps=5", "--kube-api-burst=10", *election, namespace=namespace)
    objects = [{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": f"n{n}"}} for n in range(25)]
    widget = shop.widget(f"- ansible_operator.kube.apply: {{objects: {objects}}}").succeed()
    assert widget.runs()[0]["duration"] >= (25 - 10) / 5
    assert shop.operator.metric("ansible_operator_api_throttled_seconds_total") > 1


@pytest.mark.slow
def test_a_long_retry_after_is_honoured_and_said_and_spares_the_lease(open_shop, relay, namespace):
    election = ["--leader-elect", "--leader-election-id=one", f"--leader-election-namespace={namespace}"]
    shop = open_shop(*election, namespace=namespace, kubeconfig=relay.kubeconfig)
    relay.fail(429, method="PUT", path="/leases/", times=1, retry_after=12)  # past the renew deadline
    relay.fail(429, method="PATCH", path="/configmaps/", times=1, retry_after=12)
    child = "{apiVersion: v1, kind: ConfigMap, metadata: {name: child}}"
    widget = shop.widget(f"- ansible_operator.kube.apply: {{objects: [{child}]}}")
    assert "the API server is busy" in widget.wait_for("Failure")["message"]
    assert (
        sum("/configmaps/" in request.path and request.method == "PATCH" for request in relay.requests) == 1
    )
    widget.wait_for("Ready")
    assert shop.operator.returncode is None


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["Widget", "Terse"])
def test_a_start_serves_what_was_done_meanwhile_first_and_leaves_finished_work(
    open_shop, cluster, namespace, kind
):
    condition = {"type": "object", "properties": {name: {"type": "string"} for name in ("type", "status")}}
    status = {"type": "object", "properties": {"conditions": {"type": "array", "items": condition}}}
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    cluster.install_crds(crd("Plain"))
    cluster.install_crds(
        crd("Terse", schema={"type": "object", "properties": {"spec": anything, "status": status}})
    )
    options = {"namespace": namespace, "watches": [watch(kind), watch("Plain", oneShot=True)]}
    shop = open_shop(**options)
    *unchanged, edited = [shop.widget(kind=kind) for _ in range(3)]
    finished, revised = shop.widget(kind="Plain"), shop.widget(kind="Plain")
    failed = shop.widget("- fail:", kind="Plain")
    for widget in (*unchanged, edited, finished, revised):
        widget.succeed()
    failed.wait_for("Failure")
    shop.operator.stop()
    time.sleep(1)  # the API server notes the time of a write to the second
    for widget in (*unchanged, finished):
        path = cluster.path(*widget._address, namespace)
        label = {"metadata": {"labels": {"a": "b"}}}
        cluster.request("PATCH", path, label, query={"fieldManager": "labeller"}, content_type=MERGE_PATCH)
    edited.patch({"spec": {"size": 2}})
    revised.patch({"spec": {"size": 2}})
    created = shop.widget(kind=kind)

    operator = open_shop("--max-concurrent-reconciles=1", **options).operator
    for widget in (*unchanged, revised, failed):
        operator.wait_for_log("Run finished", name=widget.name)
    order = [
        line["name"] for line in operator.find_logs("Run started", gvk=f"test.example.com/v1, Kind={kind}")
    ]
    assert set(order[:2]) == {edited.name, created.name}
    assert not operator.find_logs("Run started", name=finished.name)
    assert operator.metric("ansible_operator_resource_condition", name=finished.name, type="Ready") == 1


def test_a_list_of_large_objects_comes_in_small_pages_and_misses_none(open_shop, relay):
    shop = open_shop(kubeconfig=relay.kubeconfig)
    for number, size in enumerate([900_000, *[100_000] * 12, *[10] * 30]):
        metadata = {"name": f"n{number:02}", "labels": {"a": "b"}}
        config_map = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}
        shop.cluster.create(config_map | {"data": {"text": "x" * size}}, shop.namespace)
    names = [{"apiVersion": "v1", "kind": "ConfigMap", "name": f"n{number:02}"} for number in (0, 7, 42)]
    shop.widget(f"""
        - ansible_operator.kube.read: {{objects: {names}}}
          register: read
          failed_when: read.found | map('length') | list != [1, 1, 1]
    """).succeed()
    asked = [request.path for request in relay.requests if "/configmaps" in request.path]
    limits = [int(match[1]) for path in asked if (match := re.search(r"limit=(\d+)", path))]
    assert limits[:4] == [200, 40, 8, 1]
    assert limits[-1] > 1
    assert not [path for path in asked if "/configmaps/" in path]


def test_a_lean_start_leaves_out_what_is_unused_and_breaks_no_import():
    script = """if True:
        import sys
        from ansible_operator.process.lean_imports import leave_out_the_unused
        leave_out_the_unused()
        import ansible_operator.app
        assert not {"rich", "requests", "kubernetes.client"} & sys.modules.keys()
        import kubernetes, rich
        assert kubernetes.client.ApiClient and kubernetes.__version__ and kubernetes.aio.watch.Watch
    """
    subprocess.run([sys.executable, "-c", script], check=True)
