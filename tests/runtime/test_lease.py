"""A leader keeps its Lease through all that is not its loss."""

import pytest

from support.waiting import eventually

pytestmark = pytest.mark.slow

LEASE = ("coordination.k8s.io/v1", "Lease", "one")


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
    eventually(lambda: leader.returncode == 1)
    assert "another holds it" in leader.tail(3)
    assert cluster.get(*LEASE, namespace)["spec"]["holderIdentity"] == "another"
