---
- name: Record the result, and hand the instance back
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.restore', 'conclusion') }}"

- name: Report the result, or the progress
  ansible_operator.kube.status:
    fields: "{{ lookup('awx_operator.plan.restore', 'status') }}"

- name: Stop at a finished restore, which never runs again
  ansible.builtin.meta: end_role
  when: lookup('awx_operator.plan.restore', 'is_finished')
