---
- name: Deploy a shop
  hosts: localhost
  gather_facts: false
  module_defaults:
    kubernetes.core.k8s:
      namespace: "{{ ansible_operator_meta.namespace }}"
    kubernetes.core.k8s_info:
      namespace: "{{ ansible_operator_meta.namespace }}"
  roles:
    - stock
