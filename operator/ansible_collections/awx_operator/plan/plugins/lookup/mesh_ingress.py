"""One step of an AWXMeshIngress's plan; the steps are the public methods of MeshIngress."""

from awx_operator.plugins.lookups import MeshIngressLookup as LookupModule

__all__ = ["LookupModule"]

# Ansible reads this at every task unless it defines options.
DOCUMENTATION = "options: {}"
