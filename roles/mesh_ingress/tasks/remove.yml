---
- name: Remove the node from AWX
  ansible_operator.kube.apply:
    objects: "{{ query('awx_operator.plan.mesh_removal', 'removal') }}"

- name: Wait until AWX has forgotten it
  ansible_operator.kube.wait:
    findings: "{{ query('awx_operator.plan.mesh_removal', 'removal_findings') }}"
