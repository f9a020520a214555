"""From `kubectl apply` to a login, and back, with real pods."""

import subprocess

import pytest

from node.cluster import NODE_ADDRESS, is_ready
from node.instance import Instance
from support.deployment import make
from support.paths import ROOT
from support.waiting import eventually

pytestmark = pytest.mark.node

KINDS = "all,configmaps,secrets,persistentvolumeclaims,serviceaccounts,roles,rolebindings"
KEPT = {
    "persistentvolumeclaim/postgres-15-awx-demo-postgres-15-0",
    "secret/awx-demo-admin-password",
    "secret/awx-demo-broadcast-websocket",
    "secret/awx-demo-postgres-configuration",
    "secret/awx-demo-receptor-ca",
    "secret/awx-demo-receptor-work-signing",
    "secret/awx-demo-secret-key",
}


def objects_of(awx):
    return {name for name in awx.kubectl("get", KINDS, "--output=name").split() if awx.name in name}


def task_is_beating(awx):
    answer = awx.node.http(f"http://{NODE_ADDRESS}:30081/api/v2/ping/").json()
    return any(instance["heartbeat"] for instance in answer["instances"])


@pytest.mark.parametrize("install", ["install", "install_upstream_objects"])
def test_demo_comes_up_and_its_data_outlives_it(node, operator, awx, install):
    mark = node.audit_mark()
    getattr(operator, install)()
    node.kubectl("apply", "--kustomize", ROOT / "config/samples")
    awx.wait_until_ready()

    eventually(lambda: task_is_beating(awx), timeout=90, interval=1)
    assert awx.as_admin("/api/v2/me/")["results"][0]["is_superuser"]
    assert awx.http("/api/v2/me/", password="not the password").status == 401
    pods = [pod for pod in node.pods() if pod["status"]["phase"] != "Succeeded"]
    assert [is_ready(pod) for pod in pods] == [True] * 4
    assert {one["restartCount"] for pod in pods for one in pod["status"]["containerStatuses"]} == {0}
    assert awx.sql("SELECT name FROM main_organization") == ["Default"]
    secrets = [awx.secret("admin-password")["password"], awx.secret("postgres-configuration")["password"]]
    seen = str(awx.manage_calls()) + node.kubectl("logs", operator.leader()["metadata"]["name"])
    assert awx.manage_calls()
    assert not any(secret in seen for secret in secrets)

    awx.sql("INSERT INTO main_jobevent (stdout) VALUES ('before the deletion')")
    awx.kubectl("delete", "awx", awx.name)
    eventually(lambda: objects_of(awx) == KEPT, timeout=120, interval=1)

    awx.apply().wait_until_ready()
    assert awx.decrypts()
    assert "before the deletion" in awx.sql("SELECT stdout FROM main_jobevent")
    requests = node.audit_events(mark)
    assert any(request.is_write for request in requests)
    assert [
        request
        for request in requests
        if request.status in (401, 403) or (request.is_exec and not request.is_lookout)
    ] == []


def test_all_namespaces_overlay_installs_elsewhere(node, operator):
    mark = node.audit_mark()
    operator.install("overlays/all-namespaces")
    node.kubectl("create", "namespace", "team")
    awx = Instance(node, "theirs", "team").apply().wait_until_ready()
    assert awx.decrypts()
    assert [request for request in node.audit_events(mark) if request.status == 403] == []


def test_upgrade_migrates_and_restarts_with_new_settings(lab, operator, awx):
    lab.add_awx_standin("24.5.0")
    operator.install()
    awx.apply(image="quay.io/ansible/awx", image_version="24.5.0").wait_until_ready()
    assert awx.as_admin("/api/v2/ping/")["version"] == "24.5.0"
    newest = "SELECT max(name) FROM django_migrations WHERE app = 'main'"
    assert awx.sql(newest) == ["0001_initial"]

    awx.apply(extra_settings=[{"setting": "MAX_PAGE_SIZE", "value": "321"}]).wait_until_ready()

    eventually(lambda: awx.loaded_setting("MAX_PAGE_SIZE") == 321, interval=1)
    assert awx.sql(newest) == ["0195_EE_permissions"]
    assert awx.decrypts()


def test_molecule_leaves_someone_elses_installation_alone(node, operator, capfd):
    operator.install()
    with pytest.raises(subprocess.CalledProcessError):
        make("molecule", node.kubeconfig, SCENARIO="default")
    assert "This cluster already has" in "".join(capfd.readouterr())
    assert "awxs.awx.ansible.com" in node.kubectl("get", "crd")
    assert is_ready(operator.leader())
