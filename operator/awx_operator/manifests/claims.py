"""The volume claims that an instance asks for."""

from collections.abc import Mapping

from awx_operator.core.objects import Object, manifest, present
from awx_operator.manifests.instance import Instance
from awx_operator.spec.backup import BackupOptions


def _claim_spec(access_mode: str, size: str, storage_class: str | None, limit: str = "") -> Object:
    resources = present(requests={"storage": size}, limits=present(storage=limit))
    chosen_class = {} if storage_class is None else {"storageClassName": storage_class}
    return {"accessModes": [access_mode], "resources": resources, **chosen_class}


def database_claim_spec(instance: Instance) -> Object:
    storage = instance.spec.postgres_storage_requirements
    size = storage.requests.storage or "8Gi"
    return _claim_spec("ReadWriteOnce", size, instance.spec.postgres_storage_class, storage.limits.storage)


def projects_claim(instance: Instance) -> Object | None:
    spec = instance.spec
    if not spec.projects_persistence or spec.projects_existing_claim:
        return None
    body = _claim_spec(
        spec.projects_storage_access_mode, spec.projects_storage_size, spec.projects_storage_class or None
    )
    return manifest("PersistentVolumeClaim", instance.names.projects_claim, instance.labels, spec=body)


def metrics_claim_name(instance: Instance) -> str:
    return instance.spec.metrics_utility_pvc_claim or f"{instance.spec.deployment_type}-metrics-utility"


def metrics_claim(instance: Instance) -> Object | None:
    spec = instance.spec
    console_writes = spec.metrics_utility_console_enabled and spec.metrics_utility_ship_target == "directory"
    if not spec.metrics_utility_enabled and not console_writes:
        return None
    storage_class = spec.metrics_utility_pvc_claim_storage_class or None
    body = _claim_spec("ReadWriteOnce", spec.metrics_utility_pvc_claim_size, storage_class)
    return manifest("PersistentVolumeClaim", metrics_claim_name(instance), instance.labels, spec=body)


def backup_claim(name: str, labels: Mapping[str, str], spec: BackupOptions) -> Object:
    body = _claim_spec("ReadWriteOnce", spec.backup_storage_requirements, spec.backup_storage_class or None)
    return manifest("PersistentVolumeClaim", name, labels, spec=body)


def claim_specs(instance: Instance) -> dict[str, Object]:
    """Of every claim that the spec sizes, by name."""
    others = filter(None, [projects_claim(instance), metrics_claim(instance)])
    specs = {claim["metadata"]["name"]: claim["spec"] for claim in others}
    return specs | {instance.names.database_claim: database_claim_spec(instance)}
