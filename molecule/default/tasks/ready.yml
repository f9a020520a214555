---
- name: Wait for the Ready condition
  ansible.builtin.command: >-
    {{ kubectl }} --namespace {{ test_namespace }} wait awx/awx-demo --for=condition=Ready
    --timeout={{ ready_seconds }}s
  changed_when: false

- name: Read the pods that should be running
  kubernetes.core.k8s_info:
    kind: Pod
    label_selectors: ["!batch.kubernetes.io/job-name"]
  register: pods

- name: Expect the operator, the database, web and task, all ready
  vars:
    conditions: "{{ pods.resources | map(attribute='status.conditions') | flatten }}"
  ansible.builtin.assert:
    that: conditions | selectattr('type', 'eq', 'Ready') | map(attribute='status') == ['True'] * 4
    quiet: true
