"""One step of an AWXBackupSchedule's plan; the steps are the public methods of Schedule."""

from awx_operator.plugins.lookups import ScheduleLookup as LookupModule

__all__ = ["LookupModule"]

# Ansible reads this at every task unless it defines options.
DOCUMENTATION = "options: {}"
