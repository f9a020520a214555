"""The restores that have overwritten an instance, in ConfigMap NAME-finished-restores.

It has no owner, since the data outlives the AWX, and a restore's own record goes when that is deleted.
The data can outlive the namespace too, so check-database.sh reads a second list in the database.
"""

from awx_operator.manifests.parts import checksum, manifest
from awx_operator.plan.cluster import Cluster, create, labelled, name_of, patch, read_one
from awx_operator.spec.base import Object


def fingerprint(restore: Object) -> str:
    """The same whenever the same file is applied."""
    spec = restore.get("spec") or {}
    folder = str(spec.get("backup_dir") or "").strip().rstrip("/").rpartition("/")[2]
    return checksum(name_of(restore), spec.get("backup_name") or "", folder)


def ledger_name(awx: str) -> str:
    return f"{awx}-finished-restores"


def was_done_by_another(cluster: Cluster, awx: str, restore: Object) -> bool:
    return _entry(cluster, awx, restore) not in ("", _signature(restore))


def entering(cluster: Cluster, awx: str, restore: Object) -> list[Object]:
    if _entry(cluster, awx, restore):
        return []
    ledger = manifest("ConfigMap", ledger_name(awx), data={fingerprint(restore): _signature(restore)})
    return [create(ledger, owned=False), patch("ConfigMap", name_of(ledger), data=ledger["data"])]


def entering_all(cluster: Cluster, awx: str) -> list[Object]:
    """A restore that is finished and Ready has no further run in which to enter itself."""
    return [
        change
        for restore in cluster.read([labelled("AWXRestore", {})])[0]
        if restore.get("status", {}).get("restoreComplete") and restore["spec"].get("deployment_name") == awx
        for change in entering(cluster, awx, restore)
    ]


def striking_out(awx: str, restore: Object) -> Object:
    return patch("ConfigMap", ledger_name(awx), data={fingerprint(restore): None})


def _entry(cluster: Cluster, awx: str, restore: Object) -> str:
    ledger = read_one(cluster, "ConfigMap", ledger_name(awx)) or {}
    return str((ledger.get("data") or {}).get(fingerprint(restore), ""))


def _signature(restore: Object) -> str:
    return f"{name_of(restore)} {restore['metadata']['uid']}"
