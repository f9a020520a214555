"""Changes that meet the API server's own rules. The node is simulated."""

import json

from awx_operator.core.objects import manifest
from support.waiting import eventually


def test_a_copy_gets_the_originals_node_port_only_once_it_is_released_and_the_port_is_free(awx):
    ports = [{"port": 80}]
    taken = awx.client.create(
        manifest("Service", "elsewhere", spec={"type": "NodePort", "ports": ports}), awx.namespace
    )
    port = taken["spec"]["ports"][0]["nodePort"]
    copy_of = json.dumps({"namespace": "unseen", "name": "demo", "addresses": [str(port)]})
    marks = {"awx.ansible.com/hold": "all", "awx.ansible.com/copy-of": copy_of}
    spec = {"service_type": "NodePort", "nodeport_port": port}
    awx.client.create(manifest("AWX", "demo", annotations=marks, spec=spec), awx.namespace)
    assert "awx-operator release demo" in awx.wait_until_ready().wait_for("Held", "Copy")

    awx.patch("AWX", "demo", {"metadata": {"annotations": {"awx.ansible.com/hold": None}}})
    awx.wait_for("Warnings", "AddressWithheld", "the original gives them up")
    eventually(lambda: awx.condition("Ready") and not awx.condition("Held"), 60)
    awx.delete("Service", "elsewhere")
    awx.change(no_log=False).wait_until_ready()
    assert awx.get("Service", "demo-service")["spec"]["ports"][0]["nodePort"] == port


def test_a_change_waits_for_the_guard_whose_deadline_ends_a_forgotten_hold(awx, sandbox):
    awx.create().wait_until_ready()
    before = awx.templates()
    with sandbox.node.hold_running(awx.namespace, "demo-hold-jobs-*"):
        token = awx.change(task_resource_requirements={"limits": {"cpu": "2000m"}}).wait_for(
            "Reconciling", "Draining"
        )
        assert awx.rolled_since(before) == set()
        assert awx.get("Job", "demo-hold-jobs")["spec"]["activeDeadlineSeconds"] == 300
        awx.patch(
            "AWX", "demo", {"metadata": {"annotations": {"awx.ansible.com/force": token.rpartition("=")[2]}}}
        )
        eventually(lambda: "demo-task" in awx.rolled_since(before), 60)
    # The server writes `2` for `2000m`, which must not look like one more change.
    awx.wait_until_ready()
