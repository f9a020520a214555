---
- name: Run a task of the user's own before the installer
  hosts: localhost
  gather_facts: false
  tasks:
    # The first attempt to find the trap removes it and never returns.
    - name: Call a helper that hangs once
      ansible.builtin.shell: if rm {{ lookup('env', 'DEMO_TRAP') | quote }}; then sleep 86400; fi
      changed_when: false

- name: Run the real installer
  ansible.builtin.import_playbook: "{{ lookup('env', 'DEMO_INSTALLER', default='../../../playbooks/awx.yml') }}"
