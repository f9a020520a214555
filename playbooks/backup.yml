---
- name: Reconcile an AWXBackup
  hosts: localhost
  gather_facts: false
  roles:
    - backup
