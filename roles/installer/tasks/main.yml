---
# No task sleeps. One that has to wait ends the run, and a change in the cluster starts the next.
- name: Check the resource
  ansible.builtin.import_tasks: check.yml

- name: Provide the Secrets
  ansible.builtin.import_tasks: secrets.yml

- name: Provide the database
  ansible.builtin.import_tasks: database.yml

- name: Migrate the database
  ansible.builtin.import_tasks: migrate.yml

- name: Deploy AWX
  ansible.builtin.import_tasks: deploy.yml

- name: Report on AWX
  ansible.builtin.import_tasks: report.yml
