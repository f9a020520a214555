---
- name: Run the tasks that the test wrote
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Include the scenario
      ansible.builtin.include_role:
        name: "{{ scenario }}"

- name: Show that a later play is reached
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Note the later play
      ansible.builtin.meta: noop
