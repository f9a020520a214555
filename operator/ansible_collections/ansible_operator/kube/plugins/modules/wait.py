DOCUMENTATION = """
module: wait
short_description: End the run as waiting or stalled, or warn
description:
  - With a finding that is not a warning, the playbook ends here without failing, and the resource says why.
  - The next run starts when something that this one read changes, or after at most 60 seconds.
options:
  findings:
    description:
      - Each has a C(reason) in CamelCase, a C(message), and a C(severity).
      - The severity is V(waiting), the default; V(stalled), when a person must act; or V(warning).
      - One may have an C(at_most) of its own.
      - During a wait with C(retry_of), a resource stays stalled if its message begins with that text.
    type: list
    elements: dict
    required: true
  at_most:
    description: The next run starts after at most so many seconds, also if this one goes through.
    type: float
"""
