---
argument_specs:
  main:
    short_description: Start the backups that are due, and delete those that have expired
    description: The AWXBackupSchedule is the resource that the run is for. Tasks can read its spec as C(backup_schedule_spec).
