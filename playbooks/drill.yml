---
- name: Reconcile an AWXDrill
  hosts: localhost
  gather_facts: false
  roles:
    - drill
