---
- name: Delete the AWX
  kubernetes.core.k8s:
    src: "{{ project }}/config/samples/awx-demo.yaml"
    state: absent

- name: Wait until only the claims, and the Secrets that open the database, are left
  vars:
    # Kept too, where a restore has run.
    of_restores: before-restore|finished-restores
    kept:
      - persistentvolumeclaim/awx-demo-backup-claim
      - persistentvolumeclaim/postgres-15-awx-demo-postgres-15-0
      - secret/awx-demo-admin-password
      - secret/awx-demo-broadcast-websocket
      - secret/awx-demo-postgres-configuration
      - secret/awx-demo-receptor-ca
      - secret/awx-demo-receptor-work-signing
      - secret/awx-demo-secret-key
  ansible.builtin.command: >-
    {{ kubectl }} --namespace {{ test_namespace }} get --output=name
    all,configmaps,secrets,persistentvolumeclaims,serviceaccounts,roles,rolebindings
  register: left
  changed_when: false
  until: left.stdout_lines | select('search', 'awx-demo') | reject('search', of_restores) | sort == kept
  retries: 60
  delay: 3
