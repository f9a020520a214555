"""One step of an AWXMeshIngress's deletion; the steps are the public methods of MeshRemoval."""

from awx_operator.plugins.lookups import MeshRemovalLookup as LookupModule

__all__ = ["LookupModule"]

# Ansible reads this at every task unless it defines options.
DOCUMENTATION = "options: {}"
