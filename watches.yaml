---
- group: awx.ansible.com
  version: v1beta1
  kind: AWX
  playbook: playbooks/awx.yml
  markUnsafe: true
  snakeCaseParameters: false
  specVariables: false
  taskTimeout: 60s
  runTimeout: 10m
  preload: [awx_operator.plugins.lookups, awx_operator.plan]

- group: awx.ansible.com
  version: v1alpha1
  kind: AWXMeshIngress
  optional: true
  playbook: playbooks/mesh_ingress.yml
  finalizer:
    name: awx.ansible.com/awx-mesh-ingress-finalizer
    playbook: playbooks/mesh_ingress_removal.yml
  markUnsafe: true
  snakeCaseParameters: false
  specVariables: false
  taskTimeout: 60s
  runTimeout: 10m
  preload: [awx_operator.plugins.lookups, awx_operator.plan]
