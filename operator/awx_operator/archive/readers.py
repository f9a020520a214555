"""Which restores still need a backup's files."""

from awx_operator.archive.record import result_of
from awx_operator.core.cluster import Cluster, labelled
from awx_operator.core.objects import Object, is_terminating, name_of


def restore_using(cluster: Cluster, backup: Object) -> str:
    """An unfinished restore that names this AWXBackup, or its folder."""
    status = result_of(backup)
    folders = {status[key].rpartition("/")[2] for key in ("backupDirectory", "s3URL") if status.get(key)}
    for restore in cluster.read([labelled("AWXRestore", {})])[0]:
        spec = restore.get("spec", {})
        folder = str(spec.get("backup_dir", "")).strip().rstrip("/").rpartition("/")[2]
        is_over = restore.get("status", {}).get("restoreComplete") or is_terminating(restore)
        if not is_over and (spec.get("backup_name") == name_of(backup) or folder in folders):
            return name_of(restore)
    return ""
