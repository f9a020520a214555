---
- name: Stop the sandbox
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    folder: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
  tasks:
    - name: Delete the kubeconfig, which ends the sandbox
      ansible.builtin.file:
        path: "{{ folder }}/kubeconfig"
        state: absent

    - name: Wait until it has ended
      ansible.builtin.command:
        argv: [flock, --timeout=60, "{{ folder }}/running", "true"]
      changed_when: false
