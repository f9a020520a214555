---
- name: Delete the backup's files if its spec says so, and wait until they are gone
  awx_operator.plan.run:
    plan: backup_removal
    steps: [removal, removal_findings]
