---
- name: Start a kind cluster that holds the operator's image
  hosts: localhost
  connection: local
  gather_facts: false
  vars_files: [../default/vars/main.yml]
  tasks:
    - name: Build the image
      ansible.builtin.command:
        argv: [make, docker-build, "IMG={{ operator_image }}", CONTAINER_TOOL=docker]
        chdir: "{{ project }}"
      changed_when: true

    - name: Create the cluster
      ansible.builtin.command:
        argv: [kind, create, cluster, --name=awx-operator-test, --wait=5m]
        creates: "{{ lookup('env', 'KUBECONFIG') }}"

    - name: Load the image
      ansible.builtin.command:
        argv: [kind, load, docker-image, --name=awx-operator-test, "{{ operator_image }}"]
      changed_when: true
