---
- name: Record the result or the progress, and clear up after a finished backup
  awx_operator.plan.run:
    plan: backup
    steps: [marking, conclusion, sending, status, tidying]
    hooks: "{{ backup_hooks }}"
  register: backup_outcome

- name: Run your own tasks after the backup
  ansible.builtin.include_role:
    name: hook
  vars:
    hook_due: "{{ backup_outcome.hook }}"
  when: backup_outcome.hook is defined

- name: Judge a finished backup, or check the spec, the AWX and the claim
  awx_operator.plan.run:
    plan: backup
    steps: [verdict, input_findings]
  register: backup_verdict

- name: Stop at a finished backup, which never runs again
  ansible.builtin.meta: end_role
  when: backup_verdict.ends_role

- name: Take the instance's lock, or wait for it
  awx_operator.plan.run:
    plan: backup
    steps: [locking, lock_findings]

- name: Start the Job that dumps, checks and uploads, hand it the manual projects, and wait for it
  awx_operator.plan.run:
    plan: backup
    steps: [work, projects, work_findings]
