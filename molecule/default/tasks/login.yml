---
- name: Ping the API through the node port
  vars:
    address: "{{ lookup('env', 'NODE_ADDRESS') or pods.resources[0].status.hostIP }}"
  ansible.builtin.uri:
    url: http://{{ address }}:{{ service.resources[0].spec.ports[0].nodePort }}/api/v2/ping/
    # An AWX that is not migrated redirects to a page that answers 200.
    follow_redirects: none
    use_proxy: false
  register: ping
  # Without probes, a pod is ready before its programs are.
  until: ping.status == 200 and ping.json.instances | selectattr('heartbeat') | length == 1
  retries: 60
  delay: 3

- name: Read the admin's password
  kubernetes.core.k8s_info:
    kind: Secret
    name: awx-demo-admin-password
  register: admin_secret
  no_log: true

- name: Log in with it, and fail to with another
  ansible.builtin.uri:
    url: "{{ ping.url | replace('/ping/', '/me/') }}"
    url_username: admin
    url_password: "{{ admin_secret.resources[0].data.password | b64decode }}{{ item.suffix }}"
    force_basic_auth: true
    use_proxy: false
    status_code: "{{ item.status }}"
  loop:
    - {suffix: "", status: 200}
    - {suffix: -wrong, status: 401}
