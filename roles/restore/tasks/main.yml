---
# Each query names steps of awx_operator.plan.restore.Restore.
- name: Close a restore that has ended
  ansible.builtin.import_tasks: close.yml

- name: Find the backup
  ansible_operator.kube.wait:
    findings: "{{ query('awx_operator.plan.restore', 'result_findings', 'input_findings') }}"

- name: Check it in a Job, and fetch its spec and Secrets
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.restore', 'labelling', 'check') }}"

- name: Check that an AWX can run on it
  ansible_operator.kube.wait:
    findings: "{{ query('awx_operator.plan.restore', 'check_findings') }}"

- name: Ask the API server whether it accepts the objects
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.restore', 'trial') }}"
  check_mode: true
  changed_when: false

- name: Make the Secrets that are absent, and the AWX
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.restore', 'target') }}"

- name: Try the database in a Job, and then ask for the instance's turn
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.restore', 'probe') }}"

- name: Wait for that turn, and for AWX to stop
  ansible_operator.kube.wait:
    findings: "{{ query('awx_operator.plan.restore', 'stop_findings') }}"

- name: Set the old data aside, and load the dump
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.restore', 'load') }}"

- name: Wait for the data
  ansible_operator.kube.wait:
    findings: "{{ query('awx_operator.plan.restore', 'load_findings') }}"
    at_most: 15

- name: Switch to the backup's Secrets and spec
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.restore', 'switch') }}"

- name: Close the restore
  ansible.builtin.import_tasks: close.yml

- name: Look again, since something changed under the switch
  ansible_operator.kube.wait:
    findings: [{reason: Restoring, message: The switch to the restored data is not made yet}]
