---
- name: Settle a restore, and start the next work on the schema
  awx_operator.plan.run:
    plan: installer
    steps: [restore, migration]
    hooks: "{{ installer_hooks }}"
  register: installer_migration

- name: Run your own tasks before the migration
  ansible.builtin.include_role:
    name: hook
  vars:
    hook_due: "{{ installer_migration.hook }}"
  when: installer_migration.hook is defined

- name: Wait for the database and its schema
  awx_operator.plan.run:
    plan: installer
    steps: [change, migration, migration_findings]
    hooks: "{{ installer_hooks }}"
