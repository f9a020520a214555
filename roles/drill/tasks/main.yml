---
- name: Record the result or the progress, and clear up after a finished drill
  awx_operator.plan.run:
    plan: drill
    steps: [conclusion, status]
  register: drill_outcome

- name: Stop at a finished drill, which never runs again
  ansible.builtin.meta: end_role
  when: drill_outcome.ends_role

- name: Find the backup, check it in a Job, and fetch its secret key
  awx_operator.plan.run:
    plan: drill
    steps: [input_findings, check]

- name: Start the Job that loads the dump and starts AWX on it, and wait for it
  awx_operator.plan.run:
    plan: drill
    steps: [work, work_findings]
