"""A stand-in for the community chart, made of recorded facts. It ignores the values."""

import base64
import json
import os

import yaml

from kube_sandbox import load_objects
from support.paths import ROOT, SHARED

FACTS = yaml.safe_load((ROOT / "tests/support/community_release.yaml").read_text())
VALUES = FACTS["values"]
REAL_CHART = os.environ.get("COMMUNITY_CHART")
UPSTREAM_IMAGE = "quay.io/ansible/awx-operator:2.19.1"
_LABEL = {"helm.sh/chart": "awx-operator"}


def chart(folder, helm):
    return REAL_CHART or stand_in(folder, helm)


def stand_in(folder, helm):
    recorded = list(load_objects(SHARED / "upstream/schemas"))
    crds = [obj for obj in recorded if obj["kind"] == "CustomResourceDefinition"]
    operator = [_as_released(obj, helm) for obj in recorded if obj not in crds and obj["kind"] != "Namespace"]
    files = {
        "Chart.yaml": [{"apiVersion": "v2", "name": "awx-operator", "version": "3.2.1"}],
        "values.yaml": [FACTS["defaults"]],
        "crds/all.yaml": crds,
        "templates/all.yaml": [*operator, *_instance()],
    }
    for name, documents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        # Helm 3 takes a file that begins with a brace for one JSON value.
        (folder / name).write_text(
            "".join(f"# {name}\n{json.dumps(item)}\n---\n" for item in documents).removesuffix("---\n")
        )
    return folder


def _as_released(obj, helm):
    """How that chart differs from upstream's kustomize deployment."""
    metadata = obj["metadata"]
    metadata.pop("namespace", None)
    metadata["labels"] = metadata.get("labels", {}) | _LABEL
    for subject in obj.get("subjects", []):
        subject["namespace"] = helm.namespace
    if obj["kind"].startswith("Cluster"):
        for named in filter(None, (metadata, obj.get("roleRef"))):
            named["name"] += f"-{helm.release}"
    elif obj["kind"] == "Service":
        obj["spec"]["selector"] |= _LABEL
    elif obj["kind"] == "Deployment":
        obj["spec"]["selector"]["matchLabels"] |= _LABEL
        obj["spec"]["template"]["metadata"]["labels"] |= _LABEL
        for container in obj["spec"]["template"]["spec"]["containers"]:
            container |= VALUES["operator-controller-containers"][container["name"]]
    return obj


def _instance():
    def made(kind, name, api_version="v1", **body):
        return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **body}

    yield made("AWX", "awx-demo", "awx.ansible.com/v1beta1", spec=FACTS["spec"])
    for name, (kind, field, texts) in FACTS["secrets"].items():
        encoded = {key: base64.b64encode(text.encode()).decode() for key, text in texts.items()}
        yield made("Secret", name, type=kind, **{field: encoded if field == "data" else texts})
    for name, (size, path) in FACTS["volumes"].items():
        common = {"accessModes": ["ReadWriteOnce"], "storageClassName": name}
        place = {"capacity": {"storage": size}, "hostPath": {"path": path}}
        yield made(
            "PersistentVolume", name, spec=common | place | {"persistentVolumeReclaimPolicy": "Retain"}
        )
        if "projects" in name:
            request = {"volumeMode": "Filesystem", "resources": {"requests": {"storage": size}}}
            yield made("PersistentVolumeClaim", "awx-demo-projects-claim", spec=common | request)


def belongings(client, namespace):
    """The uid and the content of all that holds the user's data."""
    places = [
        ("awx.ansible.com/v1beta1", "AWX", "awx-demo", namespace),
        ("v1", "PersistentVolumeClaim", "awx-demo-projects-claim", namespace),
        *(("v1", "Secret", name, namespace) for name in FACTS["secrets"]),
        *(("v1", "PersistentVolume", name) for name in FACTS["volumes"]),
    ]
    found = {}
    for place in places:
        obj = client.get(*place)
        assert obj and "deletionTimestamp" not in obj["metadata"], f"{place} was deleted"
        found[place[2]] = obj["metadata"]["uid"], obj.get("spec") or obj["data"]
    return found
