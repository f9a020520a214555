---
argument_specs:
  main:
    short_description: Install an AWX, and keep it as its resource says
    description: The AWX is the resource that the run is for. Tasks can read its spec as C(installer_spec).
    options:
      installer_hooks:
        description: The paths of task files, in a list under C(before_migration) or C(after_ready).
        type: dict
