"""The real API server, with faults staged by a relay in front of it."""

import pytest
import urllib3
import yaml

from kube_sandbox import Sandbox
from support.waiting import consistently, eventually
from support.widgets import workshop

LOST, BACK = "Lost the API server; trying again", "The API server answers again"
CHILD = """
- ansible_operator.kube.apply:
    objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ ansible_operator_meta.name }}"}}]
"""


def assert_nothing_is_lost(shop, begin, end):
    """A resource is made, one edited and one deleted, and a child deleted, all during the fault."""
    edited, robbed, deleted = (shop.widget(CHILD) for _ in range(3))
    for widget in (edited, robbed, deleted):
        widget.succeed()
    eventually(lambda: edited.events() and robbed.events() and deleted.events())
    begin()
    edited.patch({"spec": {"size": 2}})
    shop.cluster.delete("v1", "ConfigMap", robbed.name, shop.namespace)
    deleted.delete()
    created = shop.widget(CHILD)
    end()
    created.wait_for("Ready")
    eventually(lambda: edited.get()["status"]["observedGeneration"] == 2, timeout=60)
    eventually(lambda: shop.get("ConfigMap", robbed.name), timeout=60)
    eventually(lambda: not shop.operator.metric("resource_created_at_seconds", name=deleted.name))
    assert shop.operator.metric("ansible_operator_api_reachable") == 1


@pytest.mark.parametrize("fault", ["black_hole", "refuse", 429, 503])
def test_an_outage_is_logged_once_and_loses_no_event(open_shop, relay, fault):
    shop = open_shop("--api-timeout=2s", kubeconfig=relay.kubeconfig)

    def begin():
        if isinstance(fault, int):
            relay.fail(fault, retry_after=1)
            relay.drop_connections()
        else:
            {"black_hole": relay.black_hole, "refuse": relay.refuse_connections}[fault]()
        shop.operator.wait_for_log(LOST)
        assert shop.operator.metric("ansible_operator_api_reachable") == 0
        assert shop.operator.probe("/healthz") == 200

    assert_nothing_is_lost(shop, begin, relay.heal)
    assert (len(shop.operator.find_logs(LOST)), len(shop.operator.find_logs(BACK))) == (1, 1)


@pytest.mark.slow
def test_a_connection_that_goes_silent_is_replaced(open_shop, relay):
    shop = open_shop("--api-timeout=2s", kubeconfig=relay.kubeconfig)
    assert_nothing_is_lost(shop, relay.strand_connections, lambda: None)


def test_an_expired_watch_is_followed_by_a_list_that_runs_only_what_changed(open_shop, relay, sandbox):
    shop = open_shop(kubeconfig=relay.kubeconfig)
    bystander = shop.widget(CHILD).succeed()

    def end():
        sandbox.compact()
        relay.heal()

    assert_nothing_is_lost(shop, relay.refuse_connections, end)
    assert shop.operator.find_logs("The watch has expired; listing again")
    assert len(bystander.logs("Run started")) == 1


def test_a_restart_of_the_api_server_loses_no_event(tmp_path):
    with Sandbox(node=False) as sandbox, workshop(sandbox, tmp_path) as shop:
        assert_nothing_is_lost(shop, sandbox.restart_api_server, lambda: None)
        assert len(shop.operator.find_logs(LOST)) == 1


def test_a_busy_server_does_not_fail_a_run(open_shop, relay):
    shop = open_shop(kubeconfig=relay.kubeconfig)
    relay.fail(429, method="PATCH", times=2, retry_after=1)
    assert shop.widget(CHILD).succeed().runs()[0]["duration"] >= 2


def test_a_rotated_token_is_picked_up(open_shop, relay, sandbox, namespace, tmp_path):
    def issue(account):
        sandbox.kubectl("-n", namespace, "create", "serviceaccount", account)
        subject = f"--serviceaccount={namespace}:{account}"
        sandbox.kubectl(
            "-n", namespace, "create", "rolebinding", account, "--clusterrole=cluster-admin", subject
        )
        (tmp_path / "token").write_text(sandbox.token_for(namespace, account))

    config = yaml.safe_load(relay.kubeconfig.read_text())
    config["users"][0]["user"] = {"tokenFile": str(tmp_path / "token")}
    (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
    issue("old")
    shop = open_shop(kubeconfig=tmp_path / "kubeconfig", namespace=namespace)

    old_token = {"Authorization": f"Bearer {(tmp_path / 'token').read_text()}"}
    pool = urllib3.PoolManager(ca_certs=sandbox.credentials.certificate)

    def rotate():
        issue("new")
        sandbox.client.delete("v1", "ServiceAccount", "old", namespace)

        def is_refused():  # the server remembers a good token for a few seconds
            return pool.request("GET", f"{sandbox.server}/api", headers=old_token).status == 401

        eventually(is_refused, interval=0.5)

    assert_nothing_is_lost(shop, rotate, lambda: None)
    [line] = shop.operator.find_logs(LOST)
    assert "refused the credentials" in line["error"]


def test_a_stray_404_or_a_page_that_is_not_kubernetes_silences_nothing(open_shop, relay):
    shop = open_shop(kubeconfig=relay.kubeconfig)
    widget = shop.widget(CHILD).succeed()
    relay.fail(404, path=f"/widgets/{widget.name}")
    widget.patch({"spec": {"size": 2}})
    assert widget.wait_for_runs(2)["outcome"] == "failed"
    relay.heal()
    relay.fail(200, path="watch=1", times=2)
    relay.drop_connections()
    shop.operator.wait_for_log("Cannot watch a kind; trying again")
    widget.patch({"spec": {"size": 3}})
    eventually(lambda: widget.get()["status"]["observedGeneration"] == 3)


def test_a_kind_that_may_be_listed_but_not_watched_starts_no_loop(open_shop, relay):
    shop = open_shop(kubeconfig=relay.kubeconfig)
    relay.fail(403, path=r"configmaps\?watch=1")
    metadata = {"name": "brief", "labels": {"a": "b"}}
    shop.cluster.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}, shop.namespace)
    read = "- ansible_operator.kube.read: {objects: [{apiVersion: v1, kind: ConfigMap, labels: {a: b}}]}"
    widget = shop.widget(read).succeed()
    shop.cluster.delete("v1", "ConfigMap", "brief", shop.namespace)
    widget.run_again()
    consistently(lambda: len(widget.logs("Run started")) <= 3, duration=3)


def test_a_denied_look_up_is_said_and_ends_the_wait(open_shop, relay):
    relay.fail(403, path="^/apis/test.example.com/v1$")
    operator = open_shop("--cache-sync-timeout=1s", kubeconfig=relay.kubeconfig, wait=False).operator
    assert operator.wait() == 1
    assert "cannot look up Widget" in operator.logs[-1]["msg"]


COUNTS = """
- ansible_operator.kube.read: {objects: [{apiVersion: v1, kind: ConfigMap, labels: {counted: "yes"}}]}
  register: read
- ansible_operator.kube.status: {fields: "{{ {'count': read.found[0] | length} }}"}
"""


def test_during_a_long_list_runs_are_served_and_neither_loop_nor_miss_a_change(open_shop, relay):
    shop = open_shop(kubeconfig=relay.kubeconfig)
    for number in range(500):
        metadata = {"name": f"a-{number:03}", "labels": {"counted": "yes" if number < 3 else "no"}}
        shop.cluster.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}, shop.namespace)
    relay.delay(10, path="continue=")
    widget = shop.widget(COUNTS * 2).succeed()
    assert widget.runs()[0]["duration"] < 10
    assert sum("counted" in request.path for request in relay.requests) == 1

    shop.cluster.delete("v1", "ConfigMap", "a-000", shop.namespace)
    widget.run_again()
    consistently(lambda: len(widget.logs("Run started")) == 2)
    assert widget.get()["status"]["count"] == 2
    shop.cluster.delete("v1", "ConfigMap", "a-001", shop.namespace)
    relay.heal()
    eventually(lambda: widget.get()["status"]["count"] == 1, timeout=60)


def test_a_few_objects_with_certain_labels_are_found_without_a_list(open_shop, relay):
    shop = open_shop(kubeconfig=relay.kubeconfig)
    for name, value in {"a": "yes", "b": "no", "c": "yes", "d": "yes"}.items():
        metadata = {"name": name, "labels": {"counted": value}}
        shop.cluster.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}, shop.namespace)
    shop.widget(CHILD).succeed()  # from here on the kind is watched, but these four are not held
    shop.cluster.patch("v1", "ConfigMap", "b", shop.namespace, {"metadata": {"labels": {"counted": "yes"}}})
    shop.cluster.patch("v1", "ConfigMap", "c", shop.namespace, {"metadata": {"labels": None}})
    shop.cluster.delete("v1", "ConfigMap", "d", shop.namespace)
    assert shop.widget(COUNTS).succeed().get()["status"]["count"] == 2
    assert not [request for request in relay.requests if "counted" in request.path]
