"""One step of an AWXRestore's plan; the steps are the public methods of Restore."""

from awx_operator.plugins.lookups import RestoreLookup as LookupModule

__all__ = ["LookupModule"]

# Ansible reads this at every task unless it defines options.
DOCUMENTATION = "options: {}"
