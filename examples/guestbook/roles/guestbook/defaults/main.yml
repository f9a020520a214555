---
guestbook_name: "{{ ansible_operator_meta.name }}"
guestbook_namespace: "{{ ansible_operator_meta.namespace }}"
guestbook_greeting: "{{ greeting | default('Hello') }}"
guestbook_replicas: "{{ replica_count | default(1) }}"
