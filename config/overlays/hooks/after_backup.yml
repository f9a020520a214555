---
# Posts the result of each backup to a Slack or Mattermost webhook.
- name: Read the webhook's address, which keeps it out of the log
  ansible_operator.kube.read:
    objects:
      # In the operator's namespace, so that the author of a resource cannot choose where it posts.
      - apiVersion: v1
        kind: Secret
        name: chat-webhook
        namespace: "{{ lookup('ansible.builtin.env', 'OPERATOR_NAMESPACE') }}"
  register: chat_webhook

- name: Say so if that Secret is absent
  ansible_operator.kube.wait:
    findings:
      - reason: SecretMissing
        message: The backup is not announced, since the operator's namespace has no Secret chat-webhook
        severity: warning
  when: chat_webhook.found[0] | length == 0

- name: Post the result
  ansible.builtin.uri:
    url: "{{ chat_webhook.found[0][0].data.url | b64decode | trim }}"
    method: POST
    body_format: json
    body:
      text: >-
        Backup {{ ansible_operator_meta.name }} of AWX {{ ansible_operator_meta.namespace }}/{{ hook_event.awx }}
        is in {{ hook_event.status.backupDirectory }}. {{ hook_event.problem or 'It is good.' }}
  when: chat_webhook.found[0] | length > 0
