"""The operator needs no pods, logs or claims to learn that AWX is up: the status of workloads is enough."""

import pytest

from kube_sandbox import Sandbox
from kube_sandbox.process import OperatorProcess
from support.awx import CRDS, OPERATOR, PATIENCE, Awx
from support.waiting import eventually

pytestmark = pytest.mark.slow

LEAST_STATUS = {
    "StatefulSet": {"replicas": 1, "readyReplicas": 1},
    "Deployment": {"replicas": 1, "readyReplicas": 1},
    "Job": {"succeeded": 1},
}


def test_ready_is_reached_with_only_an_api_server():
    with Sandbox(node=False) as sandbox:
        sandbox.client.install_crds(CRDS)
        awx = Awx(sandbox.client, sandbox.create_namespace()).with_placeholder_keys().create()

        def play_the_controllers():
            for kind, status in LEAST_STATUS.items():
                for name in awx.names(kind):
                    awx.patch(kind, name, {"status": status}, subresource="status")
            return awx.condition("Ready")

        with OperatorProcess(OPERATOR, kubeconfig=sandbox.kubeconfig, env={"WATCH_NAMESPACE": awx.namespace}):
            eventually(play_the_controllers, PATIENCE, interval=0.3)
        assert awx.names("Job") == ["demo-initialise", "demo-migration-24.6.1"]
        assert awx.status["version"] == "24.6.1"
