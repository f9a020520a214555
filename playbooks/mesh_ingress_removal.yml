---
- name: Finalize an AWXMeshIngress
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove the hop node
      ansible.builtin.import_role:
        name: mesh_ingress
        tasks_from: remove
