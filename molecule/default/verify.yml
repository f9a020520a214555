---
- name: Verify the AWX
  hosts: localhost
  connection: local
  gather_facts: false
  vars_files: [vars/main.yml]
  module_defaults:
    group/kubernetes.core.k8s:
      namespace: "{{ test_namespace }}"
  tasks:
    - name: Run the checks
      block:
        - name: Check that it becomes ready
          ansible.builtin.import_tasks: tasks/ready.yml

        - name: Check that a deleted child comes back
          ansible.builtin.import_tasks: tasks/repair.yml

        - name: Check that the admin can log in
          ansible.builtin.import_tasks: tasks/login.yml
          when: real_pods

        - name: Check that it can be backed up and restored
          ansible.builtin.import_tasks: tasks/backup.yml

        - name: Check that deleting it keeps the data
          ansible.builtin.import_tasks: tasks/deletion.yml
      rescue:
        - name: Show the cluster, and fail
          ansible.builtin.import_tasks: tasks/report.yml
