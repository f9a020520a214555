---
- name: Delete the Service
  ansible.builtin.command: "{{ kubectl }} --namespace {{ test_namespace }} delete service/awx-demo-service --wait=false"
  changed_when: true

- name: Wait for a new one
  kubernetes.core.k8s_info:
    kind: Service
    name: awx-demo-service
  register: service
  until: service.resources | length == 1
  retries: 20
  delay: 2
