"""A module's tests share one operator, which watches every namespace. The node is simulated."""

import pytest

from kube_sandbox.process import OperatorProcess
from support.awx import CRDS, OPERATOR, Awx


@pytest.fixture(scope="module")
def crds(cluster):
    cluster.install_crds(CRDS)


@pytest.fixture(scope="module")
def operator(sandbox, crds):
    with OperatorProcess(OPERATOR, kubeconfig=sandbox.kubeconfig, env={"WATCH_NAMESPACE": ""}) as process:
        yield process.wait_until_ready()


@pytest.fixture
def awx(operator, cluster, namespace):
    """Not yet created."""
    handle = Awx(cluster, namespace).with_placeholder_keys()
    yield handle
    # Before its namespace goes, whose emptying would start run after run.
    for name in handle.names("AWX"):
        handle.delete("AWX", name)
