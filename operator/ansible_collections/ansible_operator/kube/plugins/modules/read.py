DOCUMENTATION = """
module: read
short_description: Read many objects at once
description:
  - Reads from the operator's cache, and always sees the run's own writes.
  - A later change to what was read starts the next run. That includes status, and absent objects that appear.
options:
  objects:
    description:
      - Each has C(apiVersion), C(kind), and either C(name) or C(labels).
      - With C(labels), C(without) leaves out the objects that have any of its labels.
      - C(namespace) defaults to the resource's. With C(labels), V(*) means every namespace that is watched.
    type: list
    elements: dict
    required: true
"""

RETURN = """
found:
  description: For each reference, the list of objects that match it.
  returned: success
  type: list
"""
