"""The restores that have overwritten an instance, in ConfigMap NAME-finished-restores.

It has no owner, since the data outlives the AWX, and a restore's own record goes when that is deleted.
The data can outlive the namespace too, so check-database.sh reads a second list in the database.
"""

from awx_operator.core.changes import Change, create, patch
from awx_operator.core.cluster import Cluster, labelled, read_one
from awx_operator.core.objects import Object, manifest, name_of
from awx_operator.instance.ownership import MANAGED_BY, PART_OF, in_the_way, is_labelled_as
from awx_operator.manifests.parts import checksum


def fingerprint(restore: Object) -> str:
    """The same whenever the same file is applied."""
    spec = restore.get("spec") or {}
    folder = str(spec.get("backup_dir") or "").strip().rstrip("/").rpartition("/")[2]
    return checksum(name_of(restore), spec.get("backup_name") or "", folder)


def ledger_name(awx: str) -> str:
    return f"{awx}-finished-restores"


def check_name_is_free(cluster: Cluster, awx: str) -> None:
    """Raises Stalled."""
    if _is_anothers(cluster, awx):
        raise in_the_way("ConfigMap", ledger_name(awx))


def was_done_by_another(cluster: Cluster, awx: str, restore: Object) -> bool:
    return _entries(cluster, awx).get(fingerprint(restore)) not in (None, _signature(restore))


def marks(cluster: Cluster, awx: str) -> str:
    """The entries, as the database lists them."""
    return " ".join(f"{key}={entry.rpartition(' ')[2]}" for key, entry in _entries(cluster, awx).items())


def entering(cluster: Cluster, awx: str, restore: Object) -> list[Change]:
    if fingerprint(restore) in _entries(cluster, awx) or _is_anothers(cluster, awx):
        return []
    data = {fingerprint(restore): _signature(restore)}
    ledger = manifest("ConfigMap", ledger_name(awx), _labels(awx), data=data)
    return [create(ledger, owned=False), patch("ConfigMap", name_of(ledger), data=data)]


def entering_finished(cluster: Cluster, awx: str, restore: Object) -> list[Change]:
    """Once entered, its spec may be edited to name a backup that it has never loaded."""
    return [] if _signature(restore) in _entries(cluster, awx).values() else entering(cluster, awx, restore)


def entering_all(cluster: Cluster, awx: str) -> list[Change]:
    """A restore that is finished and Ready has no further run in which to enter itself."""
    return [
        change
        for restore in cluster.read([labelled("AWXRestore", {})])[0]
        if restore.get("status", {}).get("restoreComplete") and restore["spec"].get("deployment_name") == awx
        for change in entering_finished(cluster, awx, restore)
    ]


def striking_out(cluster: Cluster, awx: str, restore: Object) -> list[Change]:
    key = fingerprint(restore)
    return [patch("ConfigMap", ledger_name(awx), data={key: None})] if key in _entries(cluster, awx) else []


def _labels(awx: str) -> dict[str, str]:
    return {PART_OF: awx, MANAGED_BY: "awx-operator"}


def _is_anothers(cluster: Cluster, awx: str) -> bool:
    ledger = read_one(cluster, "ConfigMap", ledger_name(awx))
    return bool(ledger and not is_labelled_as(ledger, _labels(awx)))


def _entries(cluster: Cluster, awx: str) -> dict[str, str]:
    ledger = None if _is_anothers(cluster, awx) else read_one(cluster, "ConfigMap", ledger_name(awx))
    return dict((ledger or {}).get("data") or {})


def _signature(restore: Object) -> str:
    return f"{name_of(restore)} {restore['metadata']['uid']}"
