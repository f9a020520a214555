---
# Each query gives one step of awx_operator.plan.mesh_ingress.MeshIngress.
- name: Check the spec, and wait for the AWX
  ansible_operator.kube.wait:
    findings: "{{ query('awx_operator.plan.mesh_ingress', 'input_findings') }}"

- name: Ask the API server whether it accepts the objects
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.mesh_ingress', 'trial') }}"
  check_mode: true
  changed_when: false

- name: Open the way in from outside
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.mesh_ingress', 'entry') }}"

- name: Wait for the outside host name
  ansible_operator.kube.wait:
    findings: "{{ query('awx_operator.plan.mesh_ingress', 'entry_findings') }}"

- name: Deploy the hop node
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.mesh_ingress', 'node') }}"

- name: Register the node with AWX
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.mesh_ingress', 'registration') }}"

- name: Wait for the node to be up and registered
  ansible_operator.kube.wait:
    findings: "{{ query('awx_operator.plan.mesh_ingress', 'health_findings') }}"
