"""Which restores and drills still need a backup's files."""

from awx_operator.archive.record import result_of
from awx_operator.core.cluster import Cluster, labelled
from awx_operator.core.objects import Object, is_terminating, name_of


def reader_of(cluster: Cluster, backup: Object) -> str:
    """An unfinished restore or drill that names this AWXBackup, or its folder, as `KIND NAME`."""
    status = result_of(backup)
    folders = {status[key].rpartition("/")[2] for key in ("backupDirectory", "s3URL") if status.get(key)}
    for kind, sign in (("AWXRestore", "restoreComplete"), ("AWXDrill", "completionTime")):
        for item in cluster.read([labelled(kind, {})])[0]:
            spec = item.get("spec", {})
            folder = str(spec.get("backup_dir", "")).strip().rstrip("/").rpartition("/")[2]
            is_over = item.get("status", {}).get(sign) or is_terminating(item)
            if not is_over and (spec.get("backup_name") == name_of(backup) or folder in folders):
                return f"{kind} {name_of(item)}"
    return ""
