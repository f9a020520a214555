"""What the image promises, seen from inside its pod."""

import base64
import json
import re
from pathlib import Path

import pytest
import yaml

from support.deployment import MANAGER, NAMESPACE
from support.paths import ROOT
from support.waiting import eventually

pytestmark = pytest.mark.node

NO_BYTECODE = """
import os, sys
from importlib.util import cache_from_source
import ansible.executor.task_executor, ansible_operator.cli, ansible_runner, awx_operator, kubernetes
files = (getattr(module, "__file__", None) or "" for module in list(sys.modules.values()))
print([file for file in files if file.endswith(".py") and not os.path.exists(cache_from_source(file))])
"""


def process_states(operator):
    return operator.exec(
        "python3", "-c", "import psutil; print(*(p.status() for p in psutil.process_iter()))"
    )


def test_image_has_upstreams_layout_and_little_else(operator):
    operator.install()
    assert operator.exec("sh", "-c", 'echo "$(id -u):$(id -g) $HOME $PWD" *').split() == [
        *("1001:0", "/opt/ansible", "/opt/ansible"),
        *("playbooks", "roles", "watches.yaml"),
    ]
    assert operator.exec("cat", "/proc/1/cmdline").split("\0")[:6] == [
        *("/tini", "--", "/usr/local/bin/ansible-operator"),
        *("run", "--watches-file=./watches.yaml", "--reconcile-period=0s"),
    ]
    with pytest.raises(AssertionError, match="Read-only file system"):
        operator.exec("touch", "file")
    assert operator.exec("python3", "-c", NO_BYTECODE).strip() == "[]"
    assert not {"kube_sandbox", "demo"} & set(
        operator.exec("sh", "-c", "cd /opt/venv/lib/*/site-packages; ls . awx_operator").split()
    )
    folders = operator.exec("sh", "-c", "cd /opt/venv/lib/*/site-packages/ansible_collections; ls -d */*")
    assert {"kubernetes/core", "operator_sdk/util"} <= set(folders.split())
    assert "community" not in folders
    assert "kubernetes.core" in operator.exec("ansible-galaxy", "collection", "list")

    operator.exec("sh", "-c", "sleep 0.1 >/dev/null 2>&1 &")
    operator.exec("sleep", "1")
    assert "zombie" not in process_states(operator)


def test_docs_name_the_licence_of_every_package(operator):
    operator.install()
    packages = {package["name"] for package in json.loads(operator.exec("pip", "list", "--format=json"))}
    page = (ROOT / "docs/reference/image.md").read_text()
    named = set(re.findall(r"[\w.-]+", page.lower().replace("_", "-")))
    assert {name.lower().replace("_", "-") for name in packages} - named == set()


def test_metrics_need_tls_and_a_permitted_token(node, operator):
    operator.install()
    # The node has no Prometheus Operator, so the scrape that its two kinds describe is made by hand.
    for obj in yaml.safe_load_all(node.kubectl("kustomize", ROOT / "config/prometheus")):
        if not obj["apiVersion"].startswith("monitoring."):
            node.client.apply(obj)
    secret = ("v1", "Secret", "awx-operator-metrics-scraper", NAMESPACE)
    scraper = base64.b64decode(eventually(lambda: node.client.get(*secret).get("data"))["token"]).decode()
    stranger = node.kubectl("create", "token", "default").strip()
    address = node.client.get("v1", "Service", f"{MANAGER}-metrics-service", NAMESPACE)["spec"]["clusterIP"]
    url = f"https://{address}:8443/metrics"

    eventually(lambda: node.http(url, f"Bearer {scraper}").status == 200, interval=1)
    assert node.http(url).status == 401
    assert node.http(url, f"Bearer {stranger}").status == 403
    assert node.http(url.replace("https", "http"), f"Bearer {scraper}").status != 200
    served = set(re.findall(r"# TYPE (\w+)", node.http(url, f"Bearer {scraper}").text))
    alerted = set(re.findall(r"(\w+)\{job=", (ROOT / "config/prometheus/alerts.yaml").read_text()))
    # These appear with the first resource that has the field.
    watches = yaml.safe_load((ROOT / "watches.yaml").read_text())
    declared = {gauge["name"] for watch in watches for gauge in watch.get("gauges", [])}
    assert alerted - served - declared == {"up"}


def test_derived_operator_runs_stock_modules_as_any_uid_with_no_volume(lab, node, operator):
    lab.add_image("localhost/ansible-operator:test", ROOT, "--target=ansible-operator")
    lab.add_image("localhost/greeter:test", Path(__file__).with_name("derived"))
    operator.install()
    pod = "/spec/template/spec"
    node.client.patch(
        *("apps/v1", "Deployment", MANAGER, NAMESPACE),
        [
            {"op": "replace", "path": f"{pod}/containers/0/image", "value": "localhost/greeter:test"},
            {"op": "add", "path": f"{pod}/securityContext/runAsUser", "value": 54321},
            {"op": "add", "path": f"{pod}/securityContext/runAsGroup", "value": 54321},
            {"op": "remove", "path": f"{pod}/containers/0/volumeMounts"},
        ],
    )
    operator.wait()
    metadata = {"name": "hello", "labels": {"greet": "me"}}
    node.client.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}, NAMESPACE)

    greeting = eventually(lambda: node.client.get("v1", "Secret", "greeting", NAMESPACE), timeout=120)
    assert base64.b64decode(greeting["data"]["text"]) == b"hello 54321"
    (timeout,) = operator.logs("Task timed out")
    assert "Stop this module" in timeout["EventData.Task"]
    assert not {"stopped", "zombie"} & set(process_states(operator).split())
