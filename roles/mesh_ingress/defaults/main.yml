---
# The AWXMeshIngress's spec, validated and with its defaults. It costs nothing until a task reads it.
mesh_ingress_spec: "{{ lookup('awx_operator.plan.spec') }}"
