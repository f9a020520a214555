---
- name: Expose AWX, record its state, and generate the Secrets that are absent
  awx_operator.plan.run:
    plan: installer
    steps: [exposure, record, pod_security, template_trial, extras, secrets]
