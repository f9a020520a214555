"""Every plan, by the name under which a role asks for it."""

from awx_operator.controllers.awx.installer import Installer
from awx_operator.controllers.backup.making import Backup
from awx_operator.controllers.backup.removal import BackupRemoval
from awx_operator.controllers.drill import Drill
from awx_operator.controllers.mesh_ingress.steps import MeshIngress, MeshRemoval
from awx_operator.controllers.restore.switching import Restore
from awx_operator.controllers.schedule.steps import Schedule
from awx_operator.workflow.steps import Plan

PLANS: dict[str, type[Plan]] = {
    "installer": Installer,
    "backup": Backup,
    "backup_removal": BackupRemoval,
    "restore": Restore,
    "drill": Drill,
    "backup_schedule": Schedule,
    "mesh_ingress": MeshIngress,
    "mesh_removal": MeshRemoval,
}
