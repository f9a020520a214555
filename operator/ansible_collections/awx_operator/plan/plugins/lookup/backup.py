"""One step of an AWXBackup's plan; the steps are the public methods of Backup."""

from awx_operator.plugins.lookups import BackupLookup as LookupModule

__all__ = ["LookupModule"]
