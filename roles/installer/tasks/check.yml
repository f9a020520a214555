---
- name: Check the spec and its Secrets, and ask the API server whether it accepts the objects
  awx_operator.plan.run:
    plan: installer
    steps: [keeping, input_findings, trial]
