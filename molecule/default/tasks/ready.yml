---
- name: Wait for the Ready condition
  ansible.builtin.command: >-
    {{ kubectl }} --namespace {{ test_namespace }} wait awx/awx-demo --for=condition=Ready
    --timeout={{ ready_seconds }}s
  changed_when: false

- name: Expect four ready pods, for the operator, the database, web and task
  kubernetes.core.k8s_info:
    kind: Pod
    label_selectors: ["!batch.kubernetes.io/job-name"]
  register: pods
  until: >-
    pods.resources | map(attribute='status.conditions', default=[]) | flatten
    | selectattr('type', 'eq', 'Ready') | map(attribute='status') | list == ['True'] * 4
  retries: 20
  delay: 3
