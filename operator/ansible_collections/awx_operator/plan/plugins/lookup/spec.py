"""The resource's spec, validated and with its defaults."""

from awx_operator.plugins.lookups import Spec as LookupModule

__all__ = ["LookupModule"]

# Ansible reads this at every task unless it defines options.
DOCUMENTATION = "options: {}"
