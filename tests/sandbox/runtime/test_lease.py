"""A leader keeps its Lease through all that is not its loss."""

import pytest

from support.waiting import eventually
from support.widgets import is_gone

pytestmark = pytest.mark.slow

LEASE = ("coordination.k8s.io/v1", "Lease", "one")
LOST = "Lost the Lease; stopping all runs"


@pytest.fixture
def leader(open_shop, relay, namespace):
    flags = ["--leader-elect", "--leader-election-id=one", f"--leader-election-namespace={namespace}"]
    flags += ["--leader-elect-lease-duration=9s", "--leader-elect-renew-deadline=8s"]
    return open_shop(*flags, namespace=namespace, kubeconfig=relay.kubeconfig).operator


def wait_for_renewals(count, leader, cluster, namespace):
    stamps = set()

    def has_renewed():
        if lease := cluster.get(*LEASE, namespace):
            stamps.add(lease["spec"]["renewTime"])
        return len(stamps) > count or leader.returncode is not None

    eventually(has_renewed)
    assert leader.returncode is None, leader.tail(3)


def test_a_slow_api_server_does_not_cost_the_lease(leader, relay, cluster, namespace):
    relay.delay(2.5, path="/leases/")
    wait_for_renewals(4, leader, cluster, namespace)


def test_an_edited_or_deleted_lease_is_kept_and_one_that_another_holds_is_not(leader, cluster, namespace):
    cluster.patch(*LEASE, namespace, {"metadata": {"labels": {"team": "one"}}})
    wait_for_renewals(1, leader, cluster, namespace)
    assert cluster.get(*LEASE, namespace)["metadata"]["labels"] == {"team": "one"}
    cluster.delete(*LEASE, namespace)
    wait_for_renewals(1, leader, cluster, namespace)

    cluster.patch(*LEASE, namespace, {"spec": {"holderIdentity": "another"}})
    assert leader.wait_for_log(LOST)["error"] == "another holds it"
    assert cluster.get(*LEASE, namespace)["spec"]["holderIdentity"] == "another"


HANGS_ONCE = """
- shell: echo $$ >> {{ here }}/calls; [ -e {{ here }}/again ] || sleep 600
"""


def test_a_silent_api_server_ends_the_runs_and_not_the_operator(open_shop, relay, cluster, namespace):
    flags = ["--leader-elect", "--leader-election-id=one", f"--leader-election-namespace={namespace}"]
    # It does not wait for its own Lease to run out, or the test would take an hour.
    flags += ["--leader-elect-lease-duration=1h", "--leader-elect-renew-deadline=4s"]
    shop = open_shop(*flags, namespace=namespace, kubeconfig=relay.kubeconfig)
    operator, hung, deleted = shop.operator, shop.widget(HANGS_ONCE), shop.widget().succeed()
    eventually(hung.pids)
    relay.black_hole()
    eventually(lambda: operator.find_logs(LOST) or operator.returncode is not None)
    assert operator.returncode is None, operator.tail(3)
    eventually(lambda: is_gone(hung.pids()[0]) and not shop.run_processes())
    (hung.here / "again").touch()
    deleted.delete()
    new = shop.widget()

    eventually(lambda: operator.metric("ansible_operator_api_reachable") == 0)
    assert (operator.probe("/healthz"), operator.probe("/readyz")) == (200, 200)
    assert operator.metric("leader_election_master_status") == 0
    assert not operator.metric("resource_created_at_seconds", name=hung.name)

    relay.heal()
    hung.wait_for("Ready")
    new.wait_for("Ready")
    assert len(deleted.runs()) == 1
    assert operator.metric("leader_election_master_status") == 1
    assert not [log for log in operator.logs if "stacktrace" in log]
