---
- name: Start the sandbox
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    folder: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
  tasks:
    - name: Start it in the background, for an hour at most
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", "{{ playbook_dir }}/serve.py", "{{ folder }}"]
      async: 3600
      poll: 0
      register: server
      changed_when: true

    - name: Wait for its kubeconfig
      ansible.builtin.async_status:
        jid: "{{ server.ansible_job_id }}"
      register: job
      until: job is finished or (folder ~ '/kubeconfig') is exists
      failed_when: job is finished
      # The first run fetches etcd and the API server.
      retries: 300
      delay: 2
