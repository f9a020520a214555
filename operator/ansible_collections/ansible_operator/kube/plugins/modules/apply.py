DOCUMENTATION = """
module: apply
short_description: Bring many objects to a wanted state at once
description:
  - Makes each change in order, and no request for an object that is already as wanted.
  - Its own writes start no run. Anybody else's change to such an object does.
  - Check mode is a server-side dry run.
options:
  objects:
    description:
      - Manifests. The namespace defaults to the resource's.
      - An item may instead hold its manifest under C(object), beside its own O(mode), O(owned) and
        O(take_over). There, C(hand_over) lists paths such as C(spec.replicas) whose live value is to stay
        though the manifest no longer has them.
    type: list
    elements: dict
    required: true
  mode:
    description:
      - V(apply) is a forced server-side apply. Fields that the kind lacks are left out with a warning.
      - V(create) makes an absent object and never rewrites it.
      - V(patch) is a JSON merge patch of an object that exists.
      - V(delete) removes an object that the resource owns.
      - A patch or deletion with C(metadata.uid) is of that very object. If another has its name, the changes
        that follow are left out and the run starts again.
    choices: [apply, create, patch, delete]
    default: apply
    type: str
  owned:
    description: Whether the resource owns the object. With V(false), V(delete) removes it whoever owns it.
    default: true
    type: bool
  take_over:
    description: Field managers whose fields become the operator's, so that leaving one out removes it.
    default: []
    type: list
    elements: str
"""

RETURN = """
objects:
  description: C(kind), C(name) and C(action) of each. The action is created, updated, deleted or unchanged.
  returned: success
  type: list
"""
