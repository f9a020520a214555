---
# Each query names a step of awx_operator.plan.schedule.Schedule.
- name: Check the spec
  ansible_operator.kube.wait:
    findings: "{{ query('awx_operator.plan.backup_schedule', 'input_findings') }}"

- name: Set the time of the next run
  ansible_operator.kube.wait:
    findings: []
    at_most: "{{ lookup('awx_operator.plan.backup_schedule', 'seconds_to_next') }}"

- name: Start the backup that is due, and record where older ones were made
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.backup_schedule', 'backup', 'marking') }}"

- name: Delete the backups that have expired
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.backup_schedule', 'pruning') }}"

- name: Report the last good backup and the next time
  ansible_operator.kube.status:
    fields: "{{ lookup('awx_operator.plan.backup_schedule', 'status') }}"

- name: Report a backup that is failing
  ansible_operator.kube.wait:
    findings: "{{ query('awx_operator.plan.backup_schedule', 'health_findings') }}"
