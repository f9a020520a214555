---
- name: Deploy web and task, create the admin, and register the execution environments
  awx_operator.plan.run:
    plan: installer
    steps: [workloads, initialisation]
