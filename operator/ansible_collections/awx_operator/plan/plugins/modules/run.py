DOCUMENTATION = """
module: run
short_description: Take steps of the plan for the resource
description:
  - Each step reads the cluster, and may change objects, set status fields and report findings.
  - A step that has to wait, or that meets a problem, ends the run, and the resource says why.
options:
  plan:
    description: Whose steps these are, such as V(installer) or V(backup).
    type: str
    required: true
  steps:
    description: Their names, in the order in which they are taken.
    type: list
    elements: str
    required: true
  hooks:
    description: By point, the task files that may fall due.
    type: dict
"""

RETURN = """
objects:
  description: The objects that were written.
  type: list
ends_role:
  description: The resource's work is finished, and the role has nothing more to do.
  type: bool
hook:
  description: Tasks that are due. Give it to the role C(hook) as C(hook_due).
  type: dict
"""
