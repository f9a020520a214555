---
# Each query names steps of awx_operator.plan.backup.Backup.
- name: Record where the backup is made, and its result
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.backup', 'marking', 'conclusion') }}"

- name: Report its folder, or its progress
  ansible_operator.kube.status:
    fields: "{{ lookup('awx_operator.plan.backup', 'status') }}"

- name: Close a finished backup, which never runs again
  when: lookup('awx_operator.plan.backup', 'is_finished')
  block:
    - name: Remove its Job and its copy of the Secrets
      ansible_operator.kube.apply:
        objects: "{{ query('awx_operator.plan.backup', 'tidying') }}"

    - name: Report why it is not good
      ansible_operator.kube.wait:
        findings: "{{ query('awx_operator.plan.backup', 'result_findings') }}"

    - name: Stop here
      ansible.builtin.meta: end_role

- name: Check the spec, the AWX and the claim
  ansible_operator.kube.wait:
    findings: "{{ query('awx_operator.plan.backup', 'input_findings') }}"

- name: Ask for the instance's turn
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.backup', 'labelling', 'turn') }}"

- name: Wait for other backups and restores
  ansible_operator.kube.wait:
    findings: "{{ query('awx_operator.plan.backup', 'turn_findings') }}"

- name: Start the Job that dumps, checks and uploads
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.backup', 'work') }}"

- name: Wait for the Job
  ansible_operator.kube.wait:
    findings: "{{ query('awx_operator.plan.backup', 'work_findings') }}"
    at_most: 15
