---
- name: Check that the cluster can be used
  hosts: localhost
  connection: local
  gather_facts: false
  vars_files: [vars/main.yml]
  tasks:
    - name: Look for an installation
      ansible.builtin.import_tasks: tasks/find_installation.yml

    - name: Refuse a cluster that has an AWX operator of its own
      ansible.builtin.assert:
        that: not foreign_crds
        fail_msg: >-
          This cluster already has {{ foreign_crds | join(', ') }}. The test would replace and then delete
          them, with every AWX. Use another cluster.
