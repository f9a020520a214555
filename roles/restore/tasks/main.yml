---
- name: Close a restore that has ended
  ansible.builtin.import_tasks: close.yml

- name: Find the backup, check it in a Job, and fetch its spec and Secrets
  awx_operator.plan.run:
    plan: restore
    steps: [result_findings, input_findings, labelling, check]

- name: Check that an AWX can run on it, and make the AWX and the Secrets that are absent
  awx_operator.plan.run:
    plan: restore
    steps: [check_findings, trial, target]

- name: Unpack the manual projects beside the present ones
  awx_operator.plan.run:
    plan: restore
    steps: [projects]

- name: Try the database, take the instance's lock, and wait for AWX to stop
  awx_operator.plan.run:
    plan: restore
    steps: [probe, stop_findings]

- name: Set the old data aside, and load the dump
  awx_operator.plan.run:
    plan: restore
    steps: [load, load_findings]

- name: Switch to the backup's projects, Secrets and spec, and bring back what belongs to the AWX
  awx_operator.plan.run:
    plan: restore
    steps: [projects, companions, switch]

- name: Close the restore
  ansible.builtin.import_tasks: close.yml

- name: Look again, since something changed under the switch
  awx_operator.plan.run:
    plan: restore
    steps: [switch_findings]
