"""A hop node's life. The node is simulated."""

import pytest

from support.awx import EXTERNAL_DATABASE, PATIENCE, MeshIngress, writes
from support.waiting import eventually

pytestmark = pytest.mark.slow


def hop(awx, name="hop", **spec):
    return MeshIngress(awx.client, awx.namespace, name).create(deployment_name="demo", **spec)


def install(awx):
    awx.put_secret("db", EXTERNAL_DATABASE)
    return awx.create(postgres_configuration_secret="db", image_pull_secrets=["mirror"])


def test_a_hop_waits_for_its_awx_follows_changes_and_is_deregistered(sandbox, awx):
    mesh = hop(awx, ingress_type="Ingress")
    mesh.wait_for("Stalled", "InvalidSpec", "external_hostname")
    mesh.change(external_hostname="one.example.org").wait_for(
        "Stalled", "InstanceMissing", "no AWX named demo"
    )
    install(awx)
    mesh.wait_until_ready()
    assert mesh.names("Ingress") == ["hop"]
    assert mesh.template("hop")["spec"]["imagePullSecrets"] == [{"name": "mirror"}]

    mesh.change(ingress_type="none", external_hostname="two.example.org").wait_until_ready()
    assert mesh.names("Ingress") == [] and "dnsname=two.example.org" in str(mesh.template("hop"))
    assert "two.example.org" in str(mesh.list("Job"))

    with sandbox.node.hold_running(awx.namespace, "hop-deregister-*"):
        mesh.change(tolerations="not a list").wait_for("Stalled", "InvalidSpec")
        mesh.delete("AWXMeshIngress", "hop")
        mesh.wait_for("Reconciling", "Deregistering")
    eventually(lambda: not mesh.names("AWXMeshIngress"), PATIENCE)


def test_hops_go_with_their_awx_and_need_no_task_pod(sandbox, awx):
    install(awx).change(task_replicas=0)
    owned, loose = hop(awx), hop(awx, "demo", set_self_owneref=False)
    for mesh in (owned, loose):
        mesh.wait_until_ready()
    hop(awx, "demo-web").wait_for("Stalled", "Conflict")
    mark = sandbox.audit_mark()

    awx.delete("AWX", "demo")
    eventually(lambda: "hop" not in awx.names("AWXMeshIngress"), PATIENCE)
    awx.delete("AWXMeshIngress", "demo")
    eventually(lambda: awx.names("AWXMeshIngress") == ["demo-web"], PATIENCE)
    assert [write for write in writes(sandbox, mark, awx.namespace) if write.startswith("create jobs")] == []
