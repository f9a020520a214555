---
argument_specs:
  main:
    short_description: Prove a backup, or rehearse an upgrade, on a scratch database
    description: The AWXDrill is the resource that the run is for. Tasks can read its spec as C(drill_spec).
