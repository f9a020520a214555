---
- name: Remove what the test made
  hosts: localhost
  connection: local
  gather_facts: false
  vars_files: [vars/main.yml]
  tasks:
    - name: Look for an installation
      ansible.builtin.import_tasks: tasks/find_installation.yml

    - name: Leave another installation alone
      ansible.builtin.meta: end_play
      when: foreign_crds | length > 0

    - name: Remove the operator and its CRDs
      ansible.builtin.command:
        argv: "{{ ['make', 'uninstall', 'DELETE_EVERY_AWX=yes'] + make_variables }}"
        chdir: "{{ project }}"
      register: undeployed
      changed_when: "'deleted' in undeployed.stdout"

    - name: Delete the namespace, with the test's data
      ansible.builtin.command: "{{ kubectl }} delete namespace {{ test_namespace }} --ignore-not-found --timeout=5m"
      register: deleted
      changed_when: "'deleted' in deleted.stdout"
