---
- name: Stop this module, the first time
  ansible.builtin.shell: touch /dev/shm/stopped; kill -STOP $PPID
  args:
    creates: /dev/shm/stopped

- name: Greet with a stock module
  kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: Secret
      metadata:
        name: greeting
        namespace: "{{ ansible_operator_meta.namespace }}"
      stringData:
        text: "{{ lookup('ansible.builtin.pipe', 'id -u') | example.words.greet }}"
