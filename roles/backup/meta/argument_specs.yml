---
argument_specs:
  main:
    short_description: Make one backup of an AWX
    description: The AWXBackup is the resource that the run is for. Tasks can read its spec as C(backup_spec).
    options:
      backup_hooks:
        description: The paths of task files, in a list under C(after_backup).
        type: dict
