---
- name: Check the spec, and set the time of the next run
  awx_operator.plan.run:
    plan: backup_schedule
    steps: [input_findings]

- name: Start the backup and the drill that are due, and delete those that have expired
  awx_operator.plan.run:
    plan: backup_schedule
    steps: [backup, marking, drill, pruning]

- name: Report the last good backup, the next time, and any that is failing
  awx_operator.plan.run:
    plan: backup_schedule
    steps: [status, health_findings]
