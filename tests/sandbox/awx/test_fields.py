"""Templates, routes, policies, budgets and monitors, under a Role. The node and the Gateway are simulated.

FOREIGN_CRDS can name a folder with the real CRDs of Gateway API and Prometheus, in place of open ones.
"""

import json
import os
from pathlib import Path

import pytest
import yaml

from awx_operator.core.objects import API_VERSIONS, manifest, pod_spec
from awx_operator.manifests.pod_templates import merged
from kube_sandbox import load_objects
from support.awx import OPERATOR, PATIENCE, Awx, Backup, MeshIngress, documented_example, writes
from support.paths import ROOT
from support.waiting import eventually

pytestmark = pytest.mark.usefixtures("crds")

EXTRAS = ("HTTPRoute", "NetworkPolicy", "PodDisruptionBudget", "ServiceMonitor")
TOLERATION = {"key": "dedicated", "value": "jobs", "effect": "NoSchedule"}
EXAMPLES = {
    "pod-templates": [
        "Add a sidecar, a label or a name server",
        "Change the operator's Jobs",
        "Change the pods that run playbooks",
    ],
    "ingress": ["Set up an HTTPRoute", "Use a load balancer or a node port"],
    "network": ["Limit traffic with network policies", "Use a proxy for one instance"],
    "monitoring": ["Scrape AWX's own metrics"],
}


def open_crd(kind):
    group, plural = API_VERSIONS[kind].partition("/")[0], f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {
        "name": "v1",
        "served": True,
        "storage": True,
        "schema": schema,
        "subresources": {"status": {}},
    }
    body = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [version],
    }
    notes = {"api-approved.kubernetes.io": "unapproved, for tests"}
    return manifest("CustomResourceDefinition", f"{plural}.{group}", None, notes, spec=body)


@pytest.fixture(scope="module")
def foreign_crds(cluster):
    real = os.environ.get("FOREIGN_CRDS")
    cluster.install_crds(
        Path(real) if real else [*map(open_crd, ("HTTPRoute", "TLSRoute", "ServiceMonitor"))]
    )


def grant(awx, source):
    role = next(
        item for item in load_objects(source) if item["metadata"]["name"].endswith("awx-manager-role")
    )
    binding = {
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "operator"},
        "subjects": [{"kind": "ServiceAccount", "name": "operator"}],
    }
    for kind, body in ("ServiceAccount", {}), ("Role", {"rules": role["rules"]}), ("RoleBinding", binding):
        awx.client.apply(manifest(kind, "operator", **body), awx.namespace)


@pytest.fixture
def under_role(sandbox, namespace, start_operator, foreign_crds):
    def start(source=ROOT / "config/rbac/manager.yaml"):
        awx = Awx(sandbox.client, namespace).with_placeholder_keys()
        grant(awx, source)
        return awx, start_operator(OPERATOR, kubeconfig=sandbox.kubeconfig_for(namespace, "operator"))

    return start


def answer(resource, kind, status):
    """As a Gateway's controller would."""
    route = eventually(lambda: resource.get(kind, resource.name), PATIENCE)
    said = {
        "type": "Accepted",
        "status": status,
        "reason": "Accepted" if status == "True" else "NotAllowedByListeners",
        "message": "",
        "observedGeneration": route["metadata"]["generation"],
        "lastTransitionTime": "2024-01-01T00:00:00Z",
    }
    parent = {
        "parentRef": route["spec"]["parentRefs"][0],
        "controllerName": "example.org/test",
        "conditions": [said],
    }
    resource.patch(kind, resource.name, {"status": {"parents": [parent]}}, subresource="status")
    return route["spec"]


def told_to_awx(awx):
    """The variables of the newest Job that configures AWX."""
    jobs = [job for job in awx.list("Job") if "configure" in job["metadata"]["name"]]
    newest = max(jobs, key=lambda job: (job["metadata"]["creationTimestamp"], job["metadata"]["name"]))
    return {
        item["name"]: item.get("value", item.get("valueFrom"))
        for item in pod_spec(newest)["containers"][0]["env"]
    }


def test_every_documented_example_takes_effect_and_is_undone(sandbox, under_role):
    awx, operator = under_role()
    spec = {
        "replicas": 2,
        "ingress_path": "/awx",
        "image_pull_secrets": ["mirror"],
        "bundle_cacert_secret": "ca",
    }
    for page, headings in EXAMPLES.items():
        for heading in headings:
            spec |= documented_example(heading, page)
    awx.put_secret("ca", {"bundle-ca.crt": "placeholder"})
    route = answer(awx.create(**spec), "HTTPRoute", "True")
    awx.wait_until_ready()
    assert not awx.condition("Warnings") and awx.status["URL"] == "https://awx.example.org/awx"

    web, task, database = (awx.templates()[f"demo-{name}"] for name in ("web", "task", "postgres-15"))
    assert (
        web["spec"]["containers"][-1]["name"] == "log-shipper"
        and web["metadata"]["labels"]["team"] == "automation"
    )
    assert task["spec"]["dnsConfig"] == {"searches": ["corp.example.org"]}
    assert database["spec"]["containers"][0]["resources"]["limits"] == {"ephemeral-storage": "1Gi"}
    assert "podAntiAffinity" in web["spec"]["affinity"] and "podAntiAffinity" in task["spec"]["affinity"]
    assert awx.names("PodDisruptionBudget") == ["demo-task", "demo-web"]
    assert awx.names("NetworkPolicy") == ["demo-database", "demo-default", "demo-jobs", "demo-web"]
    assert awx.get("ConfigMap", "demo-proxy-env")["data"]["HTTPS_PROXY"] == spec["https_proxy"]
    service = awx.get("Service", "demo-service")
    (port,), (rule,) = service["spec"]["ports"], route["rules"]
    assert service["spec"]["loadBalancerSourceRanges"] == ["192.0.2.0/24"]
    assert (port["appProtocol"], rule["backendRefs"][0]["port"]) == ("kubernetes.io/ws", port["port"])
    assert (route["hostnames"], rule["matches"][0]["path"]["value"]) == (["awx.example.org"], "/awx")

    monitor, told = awx.get("ServiceMonitor", "demo")["spec"], told_to_awx(awx)
    (endpoint,), selector = monitor["endpoints"], monitor["selector"]["matchLabels"].items()
    assert [item for item in awx.list("Service") if selector <= item["metadata"]["labels"].items()] == [
        service
    ]
    assert (endpoint["port"], endpoint["path"]) == (port["name"], "/awx/api/v2/metrics/")
    assert endpoint["authorization"]["credentials"] == told["METRICS_TOKEN"]["secretKeyRef"]
    playbooks = yaml.safe_load(told["POD_SPEC"])["spec"]
    assert (playbooks["tolerations"], playbooks["imagePullSecrets"]) == ([TOLERATION], [{"name": "mirror"}])
    assert "demo-proxy-env" in str(playbooks["containers"]) and "bundle-ca.crt" in str(playbooks["volumes"])

    hop = MeshIngress(awx.client, awx.namespace, "hop")
    hop.create(
        **documented_example("Connect a mesh ingress to a Gateway", "ingress") | {"deployment_name": "demo"}
    )
    assert answer(hop, "TLSRoute", "False")["rules"][0]["backendRefs"][0]["port"] == 27199
    hop.wait_for("Stalled", "Rejected", "refuses TLSRoute hop: NotAllowedByListeners")
    assert "hop" in awx.names("NetworkPolicy")
    with sandbox.node.hold_running(awx.namespace, "saved-backup-*"):
        backup = Backup(awx.client, awx.namespace, "saved").create(deployment_name="demo")
        eventually(lambda: awx.get("Job", "saved-backup"), PATIENCE)
        pods = {job["metadata"]["name"]: job["spec"]["template"]["metadata"] for job in awx.list("Job")}
    backup.wait_until_ready()
    assert {"saved-backup", "hop-register", "demo-migration-24.6.1"} <= pods.keys()
    assert [
        name for name, pod in pods.items() if pod["labels"].get("sidecar.istio.io/inject") != "false"
    ] == []
    assert [
        name for name, pod in pods.items() if pod["labels"].get("app.kubernetes.io/part-of") != "demo"
    ] == []

    awx.wait_until_quiet(operator)
    mark, token = sandbox.audit_mark(), awx.secret("demo-metrics-token")["token"]
    answer(awx, "HTTPRoute", "False")
    awx.wait_for("Stalled", "Rejected", "Gateway public refuses HTTPRoute demo")
    assert writes(sandbox, mark, awx.namespace) == [] and token not in str(operator.logs)

    hop.change(ingress_type="none")
    awx.change(**dict.fromkeys(spec)).wait_until_ready()
    eventually(lambda: not any(map(awx.names, [*EXTRAS, "TLSRoute"])), PATIENCE)
    told = told_to_awx(awx)
    assert not (told["POD_SPEC"] or "METRICS_TOKEN" in told or awx.get("Secret", "demo-metrics-token"))
    assert not {"extras", "configured"} & awx.get("ConfigMap", "demo-operator-state")["data"].keys()


@pytest.mark.slow
def test_under_upstreams_role_a_missing_right_is_named_and_no_request_is_denied(sandbox, shared, under_role):
    awx, _ = under_role(shared / "upstream/schemas/deployment.json")
    mark = sandbox.audit_mark()
    awx.create(replicas=2, metrics=True).wait_until_ready()
    assert "manage PodDisruptionBudget" in awx.wait_for("Warnings", saying="metrics needs the right")
    assert "METRICS_TOKEN" in told_to_awx(awx)
    awx.change(network_policy=True).wait_for("Stalled", "Forbidden", "network_policy needs the right")
    assert [
        event for event in sandbox.audit_events(mark, namespace=awx.namespace) if event.status == 403
    ] == []

    rule = {"key": "app.kubernetes.io/name", "operator": "In", "values": ["demo-web"]}
    copied = {"app.kubernetes.io/managed-by": "awx-operator"}
    mine = manifest(
        "PodDisruptionBudget",
        "mine",
        copied,
        spec={"selector": {"matchExpressions": [rule]}, "minAvailable": 1},
    )
    awx.client.create(mine, awx.namespace)
    grant(awx, ROOT / "config/rbac/manager.yaml")
    awx.wait_until_ready()
    assert (awx.names("PodDisruptionBudget"), awx.names("ServiceMonitor")) == (
        ["demo-task", "mine"],
        ["demo"],
    )


@pytest.mark.slow
def test_only_a_real_change_replaces_pods_and_an_unsound_template_changes_nothing(under_role):
    awx, _ = under_role()
    awx.create().wait_until_ready()
    before = awx.templates()
    awx.change(
        replicas=2, metrics=True, network_policy=True, execution_pod_template={"spec": {}}
    ).wait_until_ready()
    assert awx.rolled_since(before) == set()

    # A claim forbids spreading a single pod, which is how an instance from before spreading looks too.
    awx.change(replicas=1, projects_persistence=True).wait_until_ready()
    before = awx.templates()
    assert "affinity" not in before["demo-task"]["spec"]
    assert awx.change(replicas=2).wait_until_ready().rolled_since(before) == set()

    broken = {
        "spec": {"containers": [{"name": "*", "volumeMounts": [{"name": "absent", "mountPath": "/a"}]}]}
    }
    for field in ("execution_pod_template", "maintenance_pod_template"):
        said = awx.change(**{field: broken}).wait_for("Stalled", "Rejected", f"{field}: the pod is invalid")
        assert 'Not found: "absent"' in said
        awx.change(**{field: None})
    awx.change(web_pod_template=broken).wait_for("Stalled", "Rejected", "Deployment")
    awx.change(web_pod_template={"spec": {"dnsPolcy": "None"}}).wait_for(
        "Stalled", "InvalidSpec", "mean dnsPolicy"
    )
    assert awx.rolled_since(before) == set()


def test_the_merge_agrees_with_kubectls(sandbox, tmp_path):
    def by_content(value):
        """The two put new items in different places."""
        if isinstance(value, list):
            return sorted(map(by_content, value), key=lambda item: json.dumps(item, sort_keys=True))
        return {key: by_content(item) for key, item in value.items()} if isinstance(value, dict) else value

    pod, patch = yaml.safe_load_all("""
metadata: {name: a, labels: {kept: a, changed: b, removed: c}}
spec:
  nodeSelector: {old: a}
  tolerations: [{key: old}]
  hostAliases: [{ip: 192.0.2.1, hostnames: [old]}, {ip: 192.0.2.2}]
  imagePullSecrets: [{name: old}]
  topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1}]
  containers:
    - name: a
      args: [old]
      env: [{name: A, value: a}, {name: B, value: b}, {name: C, value: c}]
      ports: [{containerPort: 1, name: old}]
      volumeMounts: [{name: v, mountPath: /a}, {name: v, mountPath: /b}]
---
metadata: {labels: {changed: x, removed: null, added: z}}
spec:
  nodeSelector: {$patch: replace, new: b}
  tolerations: [{key: new}]
  hostAliases: [{ip: 192.0.2.1, hostnames: [new]}]
  imagePullSecrets: [{name: new}, {$patch: replace}]
  topologySpreadConstraints: [{topologyKey: zone, maxSkew: 2}, {topologyKey: host}]
  containers:
    - {name: b, image: b}
    - name: a
      args: [new]
      env: [{name: A, value: x}, {name: B, $patch: delete}, {name: D, value: d}]
      ports: [{containerPort: 1, name: new}, {containerPort: 2}]
      volumeMounts: [{mountPath: /b, readOnly: true}]
""")
    pod |= {"apiVersion": "v1", "kind": "Pod"}
    (tmp_path / "pod.json").write_text(json.dumps(pod))
    theirs = sandbox.kubectl(
        "patch", "--local", "-f", tmp_path / "pod.json", "-p", json.dumps(patch), "-o", "json"
    )
    assert by_content(merged(pod, patch)) == by_content(json.loads(theirs))
