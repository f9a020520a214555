---
argument_specs:
  main:
    short_description: Restore one backup into a new or existing AWX
    description: The AWXRestore is the resource that the run is for. Tasks can read its spec as C(restore_spec).
    options:
      restore_hooks:
        description: The paths of task files, in a list under C(after_restore).
        type: dict
