"""Upstream's recorded cases: comparing with them, and putting their objects on a cluster."""

import base64
import json
import os
import subprocess
import sys
from functools import cache

import yaml

from awx_operator.manifests import keys
from kube_sandbox.client import load_objects
from kube_sandbox.tools import tool
from support.paths import ROOT, SHARED

CASES = SHARED / "upstream/cases"
ALLOWED = ROOT / "tests/sandbox/awx/allowed-differences.yaml"
UPSTREAM_MANAGER = "OpenAPI-Generator"
_SHARED_SECRET = "redhat-operators-pull-secret"
_ORDER = ["Secret", "ConfigMap", "ServiceAccount", "Role", "RoleBinding"]


@cache
def rsa_key(_purpose):
    return keys.private_key()


def case_inputs(case):
    return list(load_objects(CASES / case / "input.yaml"))


def compare(case, namespace, kubeconfig, allowed=ALLOWED):
    command = [sys.executable, SHARED / "upstream/compare", CASES / case, "-n", namespace]
    command += ["--kubeconfig", kubeconfig, "--allow", allowed]
    env = os.environ | {"KUBECTL": str(tool("kubectl")), "KUBECACHEDIR": str(kubeconfig.parent / "kubectl")}
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)


def replay(client, namespace, case, fill=None):
    """Leaves what upstream left: its objects, under its field manager, and its status. Returns the AWX.

    The recording describes scripts, keys and configuration files without their text; `fill` gives
    that text, by key or by the first words of a script's description. The rest get placeholders.
    """
    recorded = json.loads((CASES / case / "objects.json").read_text())
    given = {f"{item['kind']}/{item['metadata']['name']}": item for item in case_inputs(case)}
    created = {key: client.create(item, namespace) for key, item in given.items()}
    key, awx = next((key, item) for key, item in created.items() if item["kind"] == "AWX")
    made = [item for key, item in recorded.items() if key not in given]
    if client.get("v1", "Secret", _SHARED_SECRET, namespace):
        made.remove(recorded[f"Secret/{_SHARED_SECRET}"])
    for item in sorted(
        made, key=lambda item: _ORDER.index(item["kind"]) if item["kind"] in _ORDER else len(_ORDER)
    ):
        manifest = _restored(item, awx, fill or {})
        last_applied = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(manifest)}
        manifest["metadata"]["annotations"] = manifest["metadata"].get("annotations", {}) | last_applied
        path = client.path(manifest["apiVersion"], manifest["kind"], namespace=namespace)
        client.request("POST", path, manifest, query={"fieldManager": UPSTREAM_MANAGER})
    target = (awx["apiVersion"], "AWX", awx["metadata"]["name"], namespace)
    client.patch(*target, {"metadata": {"labels": _filled(recorded[key]["metadata"].get("labels", {}), {})}})
    return client.patch(*target, {"status": recorded[key]["status"]}, subresource="status")


def _restored(item, awx, fill):
    manifest = _filled(
        {key: value for key, value in item.items() if key not in ("fieldManagers", "data")}, fill
    )
    for owner in manifest["metadata"].get("ownerReferences", []):
        owner["uid"] = awx["metadata"]["uid"]
    if "data" in item:
        texts = {key: fill.get(key) or _text(key, value) for key, value in item["data"].items()}
        encoded = {key: base64.b64encode(text.encode()).decode() for key, text in texts.items()}
        manifest["data"] = encoded if item["kind"] == "Secret" else texts
    if item["kind"] == "Job":
        del manifest["spec"]["selector"]
    return manifest


def _text(key, value):
    if isinstance(value, str):
        return value
    return f"recorded-{key}" if "generated" in value else yaml.safe_dump(value)


def _filled(value, fill):
    if isinstance(value, list):
        return [_filled(item, fill) for item in value]
    if not isinstance(value, dict):
        return "2.19.1" if value == "<any>" else value
    if "script" in value:
        script = next((text for start, text in fill.items() if value["script"].startswith(start)), "true")
        return "\n".join(["# upstream's wording", script, *value.get("includes", [])])
    return {key: _filled(item, fill) for key, item in value.items() if item != "<allocated>"}
