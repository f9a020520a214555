---
- name: Say that the guestbook has closed
  operator_sdk.util.k8s_event:
    name: "{{ ansible_operator_meta.name }}-closed"
    namespace: "{{ ansible_operator_meta.namespace }}"
    type: Normal
    reason: Closed
    message: The guestbook has closed.
    involvedObject:
      apiVersion: example.com/v1
      kind: Guestbook
      name: "{{ ansible_operator_meta.name }}"
      namespace: "{{ ansible_operator_meta.namespace }}"
