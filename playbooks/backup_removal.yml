---
- name: Finalize an AWXBackup
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove the backup
      ansible.builtin.import_role:
        name: backup
        tasks_from: remove
