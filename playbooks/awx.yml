---
- name: Reconcile an AWX
  hosts: localhost
  gather_facts: false
  roles:
    - installer
