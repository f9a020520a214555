"""The example operator, written with stock tasks only, from creation to deletion, with two replicas."""

import signal

from support.paths import ROOT
from support.waiting import consistently, eventually
from support.widgets import RUN

EXAMPLE = ROOT / "examples/guestbook"
BOOK = "example.com/v1", "Guestbook", "lobby"


def test_create_update_drift_fail_over_and_finalize(sandbox, cluster, namespace, start_operator):
    cluster.install_crds(EXAMPLE / "crd.yaml")
    command = [
        *RUN,
        "--leader-elect",
        "--leader-election-id=guestbook",
        f"--leader-election-namespace={namespace}",
    ]
    command += ["--leader-elect-lease-duration=8s", "--leader-elect-renew-deadline=6s"]
    options = {"cwd": EXAMPLE, "env": {"ANSIBLE_GATHERING": "explicit"}}
    leader = start_operator(command, **options)
    standby = start_operator(command, **options, wait=False)

    def page():
        return (cluster.get("v1", "ConfigMap", "lobby", namespace) or {}).get("data", {}).get("index.html")

    def pods_when_ready():
        book = cluster.get(*BOOK, namespace)
        status = book.get("status", {})
        ready = any((c["type"], c["status"]) == ("Ready", "True") for c in status.get("conditions", []))
        return (
            ready and status["observedGeneration"] == book["metadata"]["generation"] and len(status["pods"])
        )

    sandbox.kubectl("-n", namespace, "apply", "-f", EXAMPLE / "sample.yaml")
    eventually(lambda: pods_when_ready() == 2, timeout=60)
    assert page() == "<h1>Welcome</h1>"
    assert leader.metric("guestbook_runs_total") >= 1

    cluster.patch(*BOOK, namespace, {"spec": {"greeting": "{{ 6 * 7 }}", "replicaCount": 3}})
    eventually(lambda: pods_when_ready() == 3, timeout=60)
    assert page() == "<h1>{{ 6 * 7 }}</h1>"

    cluster.delete("v1", "ConfigMap", "lobby", namespace)
    eventually(page)

    standby.wait_for_log("Waiting for the Lease")
    consistently(lambda: not standby.find_logs("Run started"))
    assert (standby.probe("/healthz"), standby.probe("/readyz")) == (200, 200)
    assert [each.metric("leader_election_master_status") for each in (leader, standby)] == [1, 0]
    leader.send_signal(signal.SIGSTOP)
    cluster.patch(*BOOK, namespace, {"spec": {"greeting": "Again"}})
    eventually(lambda: page() == "<h1>Again</h1>", timeout=60)
    leader.send_signal(signal.SIGCONT)
    assert leader.wait_for_log("Lost the Lease; stopping all runs")["lease"] == "guestbook"
    assert (
        cluster.get("coordination.k8s.io/v1", "Lease", "guestbook", namespace)["spec"]["leaseTransitions"]
        == 1
    )

    cluster.delete(*BOOK, namespace)
    eventually(lambda: cluster.get(*BOOK, namespace) is None, timeout=60)
    assert {"Closed", "LeaderElection"} <= {
        event["reason"] for event in cluster.list("v1", "Event", namespace)
    }
