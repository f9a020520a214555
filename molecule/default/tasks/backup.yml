---
- name: Back up
  kubernetes.core.k8s:
    definition:
      apiVersion: awx.ansible.com/v1beta1
      kind: AWXBackup
      metadata: {name: monday}
      spec: {deployment_name: awx-demo, verify: true, clean_backup_on_delete: true}

- name: Wait for the backup
  ansible.builtin.command: >-
    {{ kubectl }} --namespace {{ test_namespace }} wait awxbackup/monday --for=condition=Ready
    --timeout={{ ready_seconds }}s
  changed_when: false

# A simulated node runs no Job, so there is no dump to restore.
- name: Lose the admin, and get it back
  when: real_pods
  block:
    - name: Lock the admin out
      kubernetes.core.k8s_exec:
        pod: awx-demo-postgres-15-0
        command: psql --dbname=awx --command "update auth_user set password = '!'"
      register: locked
      failed_when: locked.stdout | default('') is not search('UPDATE [1-9]')

    - name: Restore in place
      kubernetes.core.k8s:
        definition:
          apiVersion: awx.ansible.com/v1beta1
          kind: AWXRestore
          metadata: {name: back}
          spec: {deployment_name: awx-demo, backup_name: monday}

    - name: Wait for the restore, and then for AWX
      ansible.builtin.command: >-
        {{ kubectl }} --namespace {{ test_namespace }} wait {{ item }} --for=condition=Ready
        --timeout={{ ready_seconds }}s
      changed_when: false
      loop: [awxrestore/back, awx/awx-demo]

    - name: Log in again
      ansible.builtin.import_tasks: login.yml

- name: Delete the backup, with its files
  ansible.builtin.command: "{{ kubectl }} --namespace {{ test_namespace }} delete awxbackup/monday --timeout=5m"
  changed_when: true
