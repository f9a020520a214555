---
# Each query names a step of awx_operator.plan.backup_removal.BackupRemoval.
- name: Delete the backup's files, if its spec says so
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.backup_removal', 'removal') }}"
  register: backup_removal
  # A namespace that is being deleted takes no Job. Its backups in a bucket are meant to outlive it.
  failed_when: backup_removal.msg is defined and 'is being terminated' not in backup_removal.msg

- name: Wait until they are gone
  ansible_operator.kube.wait:
    findings: "{{ query('awx_operator.plan.backup_removal', 'removal_findings') }}"
  when: backup_removal.msg is not defined
