"""By point, the task files in the folder of hooks."""

from awx_operator.plugins.lookups import Hooks as LookupModule

__all__ = ["LookupModule"]

# Ansible reads this at every task unless it defines options.
DOCUMENTATION = "options: {}"
