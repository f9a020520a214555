import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from kube_sandbox import ApiError, Client, Sandbox, SandboxError
from support.waiting import eventually


def config_map(name, **data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def crd(group, kind):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {
        "name": "v1",
        "served": True,
        "storage": True,
        "schema": schema,
        "subresources": {"status": {}},
    }
    names = {"kind": kind, "plural": f"{kind.lower()}s"}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{names['plural']}.{group}"},
        "spec": {"group": group, "scope": "Namespaced", "names": names, "versions": [version]},
    }


def ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_an_object_is_applied_patched_listed_and_deleted(cluster, namespace):
    address = ("v1", "ConfigMap", "notes", namespace)
    cluster.apply(config_map("notes", a="1"), namespace)
    cluster.patch(*address, {"data": {"b": "2"}})
    cluster.patch(*address, [{"op": "remove", "path": "/data/a"}])
    assert cluster.list("v1", "ConfigMap", namespace) == [cluster.get(*address)]
    assert cluster.get(*address)["data"] == {"b": "2"}
    assert cluster.delete(*address)
    assert cluster.get(*address) is None
    assert not cluster.delete(*address)


def test_a_misspelt_kind_is_an_error_and_not_an_absent_object(cluster):
    with pytest.raises(ApiError, match="no kind Configmap"):
        cluster.get("v1", "Configmap", "notes", "default")


def test_a_service_account_is_subject_to_rbac(sandbox, namespace):
    kubeconfig = f"--kubeconfig={sandbox.kubeconfig_for(namespace, 'default')}"
    with pytest.raises(SandboxError, match=f"serviceaccount:{namespace}:default.* cannot list"):
        sandbox.kubectl(kubeconfig, "get", "secrets")


def test_the_audit_log_has_each_request_once(sandbox, cluster, namespace):
    probe = Client(sandbox.server, sandbox.token, sandbox.credentials.certificate, user_agent="probe/1")
    probe.create(config_map("before"), namespace)
    eventually(lambda: sandbox.audit_events(user_agent="probe/", namespace=namespace))
    mark = sandbox.audit_mark()
    version = probe.create(config_map("after"), namespace)["metadata"]["resourceVersion"]
    cluster.create(config_map("by-another"), namespace)
    list(probe.watch(probe.path("v1", "ConfigMap", namespace=namespace), version, seconds=1))
    events = sandbox.audit_events(mark, user_agent="probe/", namespace=namespace)
    assert [(e.verb, e.name, e.is_write) for e in events] == [("create", "after", True), ("watch", "", False)]


def test_a_watch_cannot_resume_after_compaction(sandbox, cluster, namespace):
    path = cluster.path("v1", "ConfigMap", namespace=namespace)
    version = cluster.request("GET", path)["metadata"]["resourceVersion"]
    sandbox.compact()
    with pytest.raises(ApiError) as caught:
        list(cluster.watch(path, version, seconds=5))
    assert caught.value.status == 410


def test_children_of_a_new_kind_are_collected(cluster, namespace):
    cluster.install_crds(crd("sandbox.test", "Parent"))
    parent = {"apiVersion": "sandbox.test/v1", "kind": "Parent"}
    uid = cluster.create(parent | {"metadata": {"name": "p"}}, namespace)["metadata"]["uid"]
    child = config_map("child")
    child["metadata"]["ownerReferences"] = [parent | {"name": "p", "uid": uid}]
    cluster.create(child, namespace)
    cluster.delete("sandbox.test/v1", "Parent", "p", namespace)
    eventually(lambda: cluster.get("v1", "ConfigMap", "child", namespace) is None)


def test_data_and_the_node_outlive_an_api_server_restart_and_nothing_outlives_the_sandbox():
    before = set(psutil.Process().children())
    with Sandbox() as sandbox:
        cluster = sandbox.client
        cluster.create(config_map("kept"), "default")
        first = set(psutil.Process().children()) - before
        sandbox.restart_api_server()
        assert "kube-apiserver" in [p.name() for p in set(psutil.Process().children()) - before - first]
        assert cluster.get("v1", "ConfigMap", "kept", "default")

        sandbox.kubectl("create", "deployment", "web", "--image=none")
        sandbox.kubectl("rollout", "status", "deployment/web", "--timeout=60s")

        cluster.install_crds(crd("route.openshift.io", "Route"))
        route = {"apiVersion": "route.openshift.io/v1", "kind": "Route", "metadata": {"name": "web"}}
        cluster.create(route | {"spec": {"host": "web.test"}}, "default")
        status = eventually(lambda: cluster.get(route["apiVersion"], "Route", "web", "default").get("status"))
        assert status["ingress"][0]["host"] == "web.test"
    assert set(psutil.Process().children()) <= before
    assert not sandbox.directory.exists()


def test_nothing_outlives_a_killed_owner():
    command = [sys.executable, "-m", "kube_sandbox", "--no-node"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as owner:
        try:
            kubeconfig = Path(owner.stdout.readline().strip().removeprefix("export KUBECONFIG="))
            assert kubeconfig.is_file()
            children = psutil.Process(owner.pid).children()
            names = {child.name() for child in children}
        finally:
            owner.kill()
    assert names & {"etcd", "kube-apiserver", "kube-controller-manager"} == {"etcd", "kube-apiserver"}
    eventually(lambda: all(map(ended, children)) and not kubeconfig.parent.exists())
