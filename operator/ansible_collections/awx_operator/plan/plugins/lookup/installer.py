"""One step of an AWX's plan; the steps are the public methods of Installer."""

from awx_operator.plugins.lookups import InstallerLookup as LookupModule

__all__ = ["LookupModule"]

# Ansible reads this at every task unless it defines options.
DOCUMENTATION = "options: {}"
