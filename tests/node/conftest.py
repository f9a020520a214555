"""One real node for all of these tests, emptied after each."""

import os

import pytest

from node.bucket import serve_bucket
from node.cluster import Node
from node.instance import Instance
from node.lab import running_lab
from node.operator_pod import Operator

BUILT_IN = "default,kube-node-lease,kube-public,kube-system"
REPORT = pytest.StashKey[Node]()


@pytest.fixture(scope="session")
def lab(shared):
    if os.geteuid() != 0:
        pytest.skip("only root can start the lab's node")
    with running_lab() as lab:
        yield lab


@pytest.fixture(scope="session")
def shared_node(lab):
    return Node(lab)


@pytest.fixture
def node(request, shared_node):
    request.node.stash[REPORT] = shared_node
    yield shared_node
    kubectl = shared_node.kubectl
    shared_node.drop_backups()
    shared_node.delete_crds()
    kubectl("delete", "namespace", f"--selector=kubernetes.io/metadata.name notin ({BUILT_IN})")
    for kind in ("ClusterRole", "ClusterRoleBinding"):
        for obj in shared_node.client.list("rbac.authorization.k8s.io/v1", kind):
            if obj["metadata"]["name"].startswith("awx-operator-"):
                shared_node.client.delete(obj["apiVersion"], kind, obj["metadata"]["name"])


@pytest.fixture
def operator(node):
    """Not installed yet: call `install()` or `install_upstream_objects()`."""
    return Operator(node)


@pytest.fixture
def awx(node):
    """`awx-demo` in the operator's namespace. Not made yet: call `apply()`."""
    return Instance(node)


@pytest.fixture
def bucket(node):
    return serve_bucket(node)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and report.when == "call" and REPORT in item.stash:
        try:
            report.sections.append(("The node", item.stash[REPORT].report()))
        except AssertionError as error:
            report.sections.append(("The node could not be described", str(error)))
    return report
