---
# The AWXBackupSchedule's spec, validated and with its defaults. It costs nothing until a task reads it.
backup_schedule_spec: "{{ lookup('awx_operator.plan.spec') }}"
