"""Every recorded case gives upstream's objects, under either set of CRDs and rights. The node is
simulated."""

import pytest
import yaml

from awx_operator.manifests import keys
from awx_operator.manifests.parts import secret
from kube_sandbox import Sandbox
from kube_sandbox.client import load_objects
from kube_sandbox.process import OperatorProcess
from support.awx import CRDS, OPERATOR, Awx, MeshIngress
from support.awx_cases import ALLOWED, CASES, case_inputs, compare, rsa_key
from support.awx_offline import instance
from support.paths import ROOT

ON_OPENSHIFT = ["05-route-edge", "06-route-passthrough"]
# These leave the RSA keys to the operator: the usual install, and those that change the keys' metadata.
WITH_OWN_KEYS = ["01-demo", "10-security-contexts", "14-labels-annotations-env"]


@pytest.mark.slow
@pytest.mark.timeout(1500)
@pytest.mark.parametrize("whose", ["ours", "upstreams"])
def test_every_case_compares_equal_and_no_request_is_denied(shared, whose):
    schemas = shared / "upstream/schemas"
    crds, rights = (
        (CRDS, ROOT / "config/rbac/manager.yaml")
        if whose == "ours"
        else (schemas, schemas / "deployment.json")
    )
    (role,) = (item for item in load_objects(rights) if item["metadata"]["name"].endswith("awx-manager-role"))
    cases = sorted(path.name for path in CASES.glob("[01]*") if int(path.name[:2]) <= 16)
    assert len(cases) == 16

    with Sandbox() as sandbox:
        sandbox.client.install_crds([crds, CASES / "crds/ingressroutetcp.yaml"])
        results = install_and_compare(sandbox, role, [case for case in cases if case not in ON_OPENSHIFT])
        sandbox.client.install_crds(CASES / "crds/route.yaml")
        results |= install_and_compare(sandbox, role, ON_OPENSHIFT)
        requests = sandbox.audit_events(user="system:serviceaccount:default:operator")

    assert {case: done.stdout + done.stderr for case, done in results.items() if done.returncode} == {}
    assert any(request.resource == "jobs" for request in requests)
    assert [
        request
        for request in requests
        if request.status == 403 or (request.is_exec and not request.is_lookout)
    ] == []
    if whose == "ours":
        output = "".join(done.stdout for done in results.values())
        entries = yaml.safe_load(ALLOWED.read_text())
        assert [entry for entry in entries if f"{entry['object']} {entry['path']}:" not in output] == []


def install_and_compare(sandbox, role, cases):
    client = sandbox.client
    client.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "operator"}}, "default")
    namespaces = {case: sandbox.create_namespace() for case in cases}
    for namespace in namespaces.values():
        grant(client, role, namespace)
    kubeconfig = sandbox.kubeconfig_for("default", "operator")
    env = {"WATCH_NAMESPACE": ",".join(namespaces.values())}
    resources = []
    with OperatorProcess(OPERATOR, kubeconfig=kubeconfig, env=env) as operator:
        operator.wait_until_ready()
        for case, namespace in namespaces.items():
            for item in case_inputs(case):
                name = item["metadata"]["name"]
                if item["kind"] == "AWX" and case not in WITH_OWN_KEYS:
                    supply_keys(client, namespace, name)
                client.create(item, namespace)
                if handle := {"AWX": Awx, "AWXMeshIngress": MeshIngress}.get(item["kind"]):
                    resources.append(handle(client, namespace, name))
        if cases == ON_OPENSHIFT:
            check_hop_behind_a_route(resources[0])
        for resource in resources:
            resource.wait_for("Ready", timeout=600)  # they all install at once
        return {case: compare(case, namespace, sandbox.kubeconfig) for case, namespace in namespaces.items()}


def check_hop_behind_a_route(awx):
    """No case records one, and only here are Routes served."""
    hop = MeshIngress(awx.client, awx.namespace, "hop").create(deployment_name=awx.name).wait_until_ready()
    route = hop.get("Route", "hop")
    assert (route["spec"]["tls"]["termination"], route["spec"]["port"]) == (
        "passthrough",
        {"targetPort": "ws"},
    )
    host = route["status"]["ingress"][0]["host"]
    assert f"dnsname={host}" in str(hop.template("hop")) and host in str(hop.template("hop-register", "Job"))


def grant(client, role, namespace):
    client.create(role | {"metadata": {"name": "operator"}}, namespace)
    binding = {
        "apiVersion": role["apiVersion"],
        "kind": "RoleBinding",
        "metadata": {"name": "operator"},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "operator"},
        "subjects": [{"kind": "ServiceAccount", "name": "operator", "namespace": "default"}],
    }
    client.create(binding, namespace)


def supply_keys(client, namespace, name):
    """Two RSA keys serve all these cases, which saves a minute."""
    labels = instance(name).labels
    authority = keys.receptor_authority(name, rsa_key("authority"))
    client.create(secret(f"{name}-receptor-ca", labels, authority, "kubernetes.io/tls"), namespace)
    client.create(
        secret(f"{name}-receptor-work-signing", labels, keys.work_signing_pair(rsa_key("work"))), namespace
    )
