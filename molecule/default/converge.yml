---
- name: Deploy the operator and an AWX
  hosts: localhost
  connection: local
  gather_facts: false
  vars_files: [vars/main.yml]
  tasks:
    - name: Deploy with kustomize
      ansible.builtin.command:
        argv: "{{ ['make', 'deploy', 'IMG=' ~ operator_image] + make_variables }}"
        chdir: "{{ project }}"
      register: deployed
      changed_when: deployed.stdout is search(' (created|configured)$', multiline=true)

    - name: Create the sample AWX
      kubernetes.core.k8s:
        namespace: "{{ test_namespace }}"
        src: "{{ project }}/config/samples/awx-demo.yaml"
