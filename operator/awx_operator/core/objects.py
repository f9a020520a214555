"""Kubernetes objects as plain data: how to begin one, and how to read one."""

import base64
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

Object = dict[str, Any]

API_VERSIONS = {
    **dict.fromkeys(
        ["ConfigMap", "PersistentVolumeClaim", "Pod", "Secret", "Service", "ServiceAccount"], "v1"
    ),
    **dict.fromkeys(["Event", "Namespace", "Node", "PersistentVolume", "ResourceQuota"], "v1"),
    **dict.fromkeys(["Deployment", "ReplicaSet", "StatefulSet"], "apps/v1"),
    **dict.fromkeys(["CronJob", "Job"], "batch/v1"),
    **dict.fromkeys(["Role", "RoleBinding"], "rbac.authorization.k8s.io/v1"),
    **dict.fromkeys(
        ["AWX", "AWXBackup", "AWXBackupSchedule", "AWXDrill", "AWXRestore"], "awx.ansible.com/v1beta1"
    ),
    "AWXMeshIngress": "awx.ansible.com/v1alpha1",
    "CustomResourceDefinition": "apiextensions.k8s.io/v1",
    "StorageClass": "storage.k8s.io/v1",
    "Ingress": "networking.k8s.io/v1",
    "NetworkPolicy": "networking.k8s.io/v1",
    "PodDisruptionBudget": "policy/v1",
    "ServiceMonitor": "monitoring.coreos.com/v1",
    **dict.fromkeys(["HTTPRoute", "TLSRoute"], "gateway.networking.k8s.io/v1"),
    "Route": "route.openshift.io/v1",
}


def present(**fields: Any) -> Object:
    """The fields that say something. Zero and false do."""
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}


def manifest(
    kind: str,
    name: str,
    labels: Mapping[str, str] | None = None,
    annotations: Mapping[str, str] | None = None,
    *,
    api_version: str = "",
    **body: Any,
) -> Object:
    metadata = present(name=name, labels=labels, annotations=annotations)
    return {"apiVersion": api_version or API_VERSIONS[kind], "kind": kind, "metadata": metadata, **body}


def name_of(item: Object) -> str:
    return str(item["metadata"]["name"])


def annotation(item: Object | None, key: str) -> str:
    return str((item["metadata"].get("annotations") or {}).get(key, "")) if item else ""


def label(item: Object, key: str) -> str:
    return str((item["metadata"].get("labels") or {}).get(key, ""))


def owned_by(item: Object, owner: Object) -> bool:
    return any(
        entry["uid"] == owner["metadata"]["uid"] for entry in item["metadata"].get("ownerReferences", [])
    )


def is_terminating(item: Object) -> bool:
    return "deletionTimestamp" in item["metadata"]


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def created_at(item: Object) -> datetime:
    return datetime.fromisoformat(item["metadata"]["creationTimestamp"])


def secret_values(live: Object) -> dict[str, bytes]:
    return {key: base64.b64decode(value or "") for key, value in (live.get("data") or {}).items()}


def pod_spec(workload: Object) -> Object:
    spec: Object = workload["spec"]["template"]["spec"]
    return spec


def has_ended(pod: Object) -> bool:
    return pod.get("status", {}).get("phase") in ("Succeeded", "Failed")


def condition(item: Object, kind: str, status: str = "True") -> Object | None:
    conditions = item.get("status", {}).get("conditions") or []
    return next((entry for entry in conditions if (entry["type"], entry["status"]) == (kind, status)), None)


def has_succeeded(job: Object) -> bool:
    return bool(job.get("status", {}).get("succeeded") or condition(job, "Complete"))


def is_finished(job: Object) -> bool:
    return bool(has_succeeded(job) or condition(job, "Failed"))
