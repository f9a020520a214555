---
- name: Bring up the database, write the configuration, and grow the volumes
  awx_operator.plan.run:
    plan: installer
    steps: [database, configuration, growth]
