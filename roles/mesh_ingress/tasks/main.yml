---
- name: Check the spec, wait for the AWX, and ask the API server whether it accepts the objects
  awx_operator.plan.run:
    plan: mesh_ingress
    steps: [input_findings, trial]

- name: Open the way in from outside, and wait for its host name
  awx_operator.plan.run:
    plan: mesh_ingress
    steps: [entry, entry_findings]

- name: Deploy the hop node, register it with AWX, and wait for both
  awx_operator.plan.run:
    plan: mesh_ingress
    steps: [node, registration, health_findings]
