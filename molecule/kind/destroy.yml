---
- name: Delete the kind cluster
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Delete the cluster
      ansible.builtin.command: kind delete cluster --name=awx-operator-test
      changed_when: true

    - name: Delete its kubeconfig
      ansible.builtin.file:
        path: "{{ lookup('env', 'KUBECONFIG') }}"
        state: absent
