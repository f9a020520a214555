---
- name: Reconcile an AWXBackupSchedule
  hosts: localhost
  gather_facts: false
  roles:
    - backup_schedule
