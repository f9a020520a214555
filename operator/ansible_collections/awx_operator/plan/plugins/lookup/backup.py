"""One step of an AWXBackup's plan; the steps are the public methods of Backup."""

from awx_operator.plugins.lookups import BackupLookup as LookupModule

__all__ = ["LookupModule"]

# Ansible reads this at every task unless it defines options.
DOCUMENTATION = "options: {}"
