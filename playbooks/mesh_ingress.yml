---
- name: Reconcile an AWXMeshIngress
  hosts: localhost
  gather_facts: false
  roles:
    - mesh_ingress
