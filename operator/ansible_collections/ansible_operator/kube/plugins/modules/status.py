DOCUMENTATION = """
module: status
short_description: Set fields of the resource's status
description:
  - They are written with the conditions when the run ends, however it ends, and only if they differ.
options:
  fields:
    description: Merged into the status. A null removes a field.
    type: dict
    required: true
"""
