---
- name: Write the page
  kubernetes.core.k8s:
    namespace: "{{ guestbook_namespace }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: "{{ guestbook_name }}"
      data:
        index.html: "<h1>{{ guestbook_greeting | escape }}</h1>"

- name: Serve the page
  kubernetes.core.k8s:
    namespace: "{{ guestbook_namespace }}"
    wait: true
    wait_sleep: 1
    template: deployment.yaml.j2

- name: List the pods
  kubernetes.core.k8s_info:
    kind: Pod
    namespace: "{{ guestbook_namespace }}"
    label_selectors: ["guestbook={{ guestbook_name }}"]
  register: guestbook_pods

- name: Report the pods
  operator_sdk.util.k8s_status:
    api_version: example.com/v1
    kind: Guestbook
    name: "{{ guestbook_name }}"
    namespace: "{{ guestbook_namespace }}"
    replace_lists: true
    status:
      pods: "{{ guestbook_pods.resources | map(attribute='metadata.name') | sort }}"

- name: Count the run
  operator_sdk.util.osdk_metric:
    name: guestbook_runs_total
    description: Runs that went through
    counter:
      increment: true
