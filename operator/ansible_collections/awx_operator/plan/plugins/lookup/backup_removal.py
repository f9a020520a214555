"""One step of an AWXBackup's deletion; the steps are the public methods of BackupRemoval."""

from awx_operator.plugins.lookups import BackupRemovalLookup as LookupModule

__all__ = ["LookupModule"]

# Ansible reads this at every task unless it defines options.
DOCUMENTATION = "options: {}"
