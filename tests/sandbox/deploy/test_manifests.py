"""config/ and its make targets, against a real API server."""

import argparse
import itertools
import json
import os
import subprocess
import time

import pytest
import yaml

from ansible_operator.config.flags import add_flags
from kube_sandbox import Sandbox, SandboxError, load_objects
from support.deployment import ACCOUNT, IMAGE, MANAGER, NAMESPACE, make
from support.paths import ROOT
from support.waiting import eventually

CONFIG = ROOT / "config"
INSTALLATIONS = ["default", "testing", "overlays/all-namespaces", "overlays/two-replicas", "overlays/hooks"]
POLICY = "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"

pytestmark = pytest.mark.xdist_group("manifests")


@pytest.fixture(scope="module")
def server():
    """Not the shared sandbox: these tests replace and delete the CRDs."""
    with Sandbox(node=False) as sandbox:
        yield sandbox


def build(server, folder):
    return list(yaml.load_all(server.kubectl("kustomize", CONFIG / folder), yaml.CSafeLoader))


def only(objects, kind):
    (found,) = (obj for obj in objects if obj["kind"] == kind)
    return found


def names(objects):
    return {(obj["kind"], obj["metadata"].get("namespace"), obj["metadata"]["name"]) for obj in objects}


def rights(objects):
    return {
        (obj["kind"], *right)
        for obj in objects
        for rule in obj.get("rules", [])
        for right in itertools.product(
            rule.get("apiGroups", [None]),
            ["*"] if "*" in rule.get("resources", []) else rule.get("resources") or rule["nonResourceURLs"],
            rule.get("resourceNames", [None]),
            rule["verbs"],
        )
    }


def may(server, account, verb, resource, namespace, group=""):
    attributes = {"verb": verb, "resource": resource, "namespace": namespace, "group": group}
    review = {
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SubjectAccessReview",
        "metadata": {},
        "spec": {"user": account, "resourceAttributes": attributes},
    }
    return server.client.create(review)["status"]["allowed"]


def manager_pod(server, namespace):
    return server.client.get("apps/v1", "Deployment", MANAGER, namespace)["spec"]["template"]["spec"]


def test_default_has_upstreams_names_and_rights(server, shared):
    ours, theirs = build(server, "default"), list(load_objects(shared / "upstream/schemas"))
    binding = "ClusterRoleBinding", None, "awx-operator-proxy-rolebinding"
    assert names(theirs) - names(ours) == {binding}
    more = {kind for kind, _, _ in names(ours) - names(theirs)}
    assert more == {"CustomResourceDefinition", "ClusterRoleBinding", *POLICY}
    assert rights(ours) >= rights(theirs)
    optional = {"httproutes", "tlsroutes", "networkpolicies", "poddisruptionbudgets", "servicemonitors"}
    assert {right[2] for right in rights(ours) - rights(theirs)} == optional


@pytest.mark.parametrize("how", [[], ["--server-side"]], ids=["client-side", "server-side"])
def test_default_applies_over_upstream_and_drops_its_sidecar(server, shared, how):
    server.client.delete("apps/v1", "Deployment", MANAGER, NAMESPACE)
    server.kubectl("apply", *how, *(["--force-conflicts"] if how else []), "-f", shared / "upstream/schemas")
    assert len(manager_pod(server, NAMESPACE)["containers"]) == 2
    server.kubectl("apply", *how, "-k", CONFIG / "default")
    (container,) = manager_pod(server, NAMESPACE)["containers"]
    assert (container["name"], container["image"]) == ("awx-manager", IMAGE)
    assert "--leader-election-id=awx-operator" in container["args"]


@pytest.mark.parametrize("folder", INSTALLATIONS)
def test_pod_passes_restricted_pod_security(server, folder):
    namespace = server.create_namespace()
    server.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
    server.kubectl("create", "serviceaccount", MANAGER, "-n", namespace)
    spec = only(build(server, folder), "Deployment")["spec"]["template"]["spec"]
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "manager-"}, "spec": spec}
    server.client.create(pod, namespace)
    del spec["securityContext"]
    with pytest.raises(SandboxError, match="violates PodSecurity"):
        server.client.create(pod, namespace)


def test_only_the_all_namespaces_overlay_reaches_other_namespaces(server):
    server.kubectl("apply", "-k", CONFIG / "default")
    make("deploy", server.kubeconfig, OVERLAY="overlays/all-namespaces", NAMESPACE="everywhere")
    everywhere = f"system:serviceaccount:everywhere:{MANAGER}"
    assert may(server, everywhere, "list", "secrets", "")
    assert "WATCH_NAMESPACE" not in json.dumps(manager_pod(server, "everywhere"))
    assert may(server, ACCOUNT, "list", "secrets", NAMESPACE)
    assert not may(server, ACCOUNT, "list", "secrets", "everywhere")


def test_two_replicas_have_a_disruption_budget(server):
    objects = build(server, "overlays/two-replicas")
    server.kubectl("apply", "-f", "-", stdin=yaml.safe_dump_all(objects))
    deployment, budget = only(objects, "Deployment"), only(objects, "PodDisruptionBudget")
    assert deployment["spec"]["replicas"] == 2
    assert budget["metadata"]["namespace"] == NAMESPACE
    assert budget["spec"]["selector"] == deployment["spec"]["selector"]


def test_each_label_has_exactly_one_shard_with_a_lease_of_its_own(server):
    make("deploy", server.kubeconfig, OVERLAY="overlays/shards", NAMESPACE="sharded", IMG="example/image")
    pods = [
        item["spec"]["template"]["spec"] for item in server.client.list("apps/v1", "Deployment", "sharded")
    ]
    parser = argparse.ArgumentParser()
    add_flags(parser, watches_file=ROOT, reconcile_period="0")
    shards = [parser.parse_args(pod["containers"][0]["args"]) for pod in pods]
    assert len({shard.leader_election_id for shard in shards}) == 3
    for labels in [{}, *({"awx.ansible.com/shard": name} for name in ("a", "b", "unknown"))]:
        assert sum(shard.watch_label_selector.matches(labels) for shard in shards) == 1
    assert {(pod["serviceAccountName"], pod["containers"][0]["image"]) for pod in pods} == {
        (MANAGER, "example/image")
    }
    more = names(build(server, "overlays/shards")) - names(build(server, "default"))
    assert {kind for kind, _, _ in more} == {"Deployment"}


def test_service_monitor_finds_the_metrics_port_and_a_token(server):
    monitoring, default = build(server, "prometheus"), build(server, "default")
    monitor, service = only(monitoring, "ServiceMonitor")["spec"], only(default, "Service")
    (endpoint,) = monitor["endpoints"]
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert endpoint["port"] == service["spec"]["ports"][0]["name"]
    assert ("Secret", NAMESPACE, endpoint["authorization"]["credentials"]["name"]) in names(monitoring)
    assert ("ClusterRole", None, only(monitoring, "ClusterRoleBinding")["roleRef"]["name"]) in names(default)


def own_kustomization(folder, namespace, *parts, **more):
    """As a GitOps user keeps one, and as Flux writes one for its `targetNamespace`."""
    folder.mkdir(exist_ok=True)
    resources = [os.path.relpath(CONFIG / part, folder) for part in parts]
    content = {"namespace": namespace, "resources": resources, **more}
    (folder / "kustomization.yaml").write_text(yaml.safe_dump(content))
    return folder


def is_kept(obj):
    notes = obj["metadata"].get("annotations", {})
    argo_cd = set(notes.get("argocd.argoproj.io/sync-options", "").split(","))
    return {"Prune=false", "Delete=false"} <= argo_cd and notes[
        "kustomize.toolkit.fluxcd.io/prune"
    ] == "disabled"


@pytest.mark.parametrize("folder", ["default", "overlays/all-namespaces", "overlays/shards"])
def test_installations_share_only_what_no_gitops_tool_prunes(server, tmp_path, folder):
    """Neither Argo CD nor Flux runs here: only their documented annotations are checked."""
    one, two = (
        build(server, own_kustomization(tmp_path / name, name, folder, "prometheus"))
        for name in ("one", "two")
    )
    for obj in (obj for obj in one + two if obj["kind"] in POLICY):
        obj["metadata"].pop("namespace", None)  # kustomize gives them one, which the server ignores
    kept = [obj for obj in one if is_kept(obj)]
    assert [obj for obj in one if names([obj]) <= names(two) and obj not in kept] == []
    assert names(kept) - names(two) == {("Namespace", None, "one")}
    assert all(map(is_kept, build(server, "crd")))
    assert {obj["kind"] for obj in kept} == {"CustomResourceDefinition", "Namespace", "ClusterRole", *POLICY}
    assert "$(" not in json.dumps(one)


@pytest.mark.slow
def test_a_second_installation_comes_and_goes_beside_the_first(server):
    def works(namespace):
        account = f"system:serviceaccount:{namespace}:{MANAGER}"
        reviews = may(server, account, "create", "tokenreviews", "", "authentication.k8s.io")
        return reviews and may(server, account, "list", "secrets", "")

    for namespace in ("first", "second"):
        make("deploy", server.kubeconfig, OVERLAY="overlays/all-namespaces", NAMESPACE=namespace)
    eventually(lambda: works("second"))
    assert works("first")
    make("undeploy", server.kubeconfig, OVERLAY="overlays/all-namespaces", NAMESPACE="second")
    eventually(lambda: not works("second"))
    assert works("first")


def test_only_uninstall_takes_awx_away(server, tmp_path):
    def deploy():
        make("deploy", server.kubeconfig, IMG=image, NAMESPACE="123")
        assert manager_pod(server, "123")["containers"][0]["image"] == image

    def assert_only_the_operator_is_gone():
        assert server.kubectl("get", "deployments,services,roles,serviceaccounts", "-n", "123") == ""
        assert server.kubectl("get", "awx", "-n", "123", "-o", "name").endswith("/awx-demo\n")
        assert "deletionTimestamp" not in server.kubectl(
            "get", "crds,namespaces", "-o", "jsonpath={..metadata}"
        )

    image = "registry.example:5000/team/awx-operator@sha256:" + "0" * 64
    deploy()
    for sample in load_objects(sorted(set((CONFIG / "samples").glob("awx*.yaml")))):
        server.kubectl("create", "--validate=strict", "-n", "123", "-f", "-", stdin=json.dumps(sample))
    make("undeploy", server.kubeconfig, NAMESPACE="123")
    assert_only_the_operator_is_gone()

    deploy()
    for _ in range(2):  # whoever sees an error tries again
        with pytest.raises(SandboxError, match="this is kept"):
            server.kubectl("delete", "--kustomize", own_kustomization(tmp_path, "123", "default"), timeout=30)
        assert_only_the_operator_is_gone()
        time.sleep(1.5)  # the API server reads its policies anew each second

    deploy()
    with pytest.raises(subprocess.CalledProcessError):
        make("uninstall", server.kubeconfig, NAMESPACE="123")
    assert server.kubectl("get", "awx", "-n", "123") != ""
    make("uninstall", server.kubeconfig, NAMESPACE="123", DELETE_EVERY_AWX="yes")
    assert server.kubectl("get", ",".join(["crds", "deployments", *POLICY]), "-n", "123") == ""
    assert server.client.get("v1", "Namespace", "123")["status"]["phase"] == "Active"
    server.kubectl("delete", "namespace", "123", "--wait=false")
    assert list(CONFIG.glob(".overlay-*")) == []
