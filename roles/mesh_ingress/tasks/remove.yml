---
- name: Remove the node from AWX, and wait until AWX has forgotten it
  awx_operator.plan.run:
    plan: mesh_removal
    steps: [removal, removal_findings]
