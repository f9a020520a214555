---
- name: Wait for running jobs if need be, bring up the database, write the configuration, and grow the volumes
  awx_operator.plan.run:
    plan: installer
    steps: [change, database, configuration, growth]
