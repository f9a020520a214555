---
- name: Reconcile an AWXRestore
  hosts: localhost
  gather_facts: false
  roles:
    - restore
