---
- name: Record the result or the progress, and hand the instance back
  awx_operator.plan.run:
    plan: restore
    steps: [conclusion, status]
    hooks: "{{ restore_hooks }}"
  register: restore_outcome

- name: Run your own tasks after the restore
  ansible.builtin.include_role:
    name: hook
  vars:
    hook_due: "{{ restore_outcome.hook }}"
  when: restore_outcome.hook is defined

- name: Stop at a finished restore, which never runs again
  ansible.builtin.meta: end_role
  when: restore_outcome.ends_role
