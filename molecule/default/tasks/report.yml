---
- name: Collect what a person would look at
  ansible.builtin.command: "{{ kubectl }} --namespace {{ test_namespace }} {{ item }}"
  loop:
    - get pods,jobs,persistentvolumeclaims
    - get awx --output=jsonpath={.items[*].status}
    - events
    - logs deployment/awx-operator-controller-manager --tail=60
  register: report
  changed_when: false
  failed_when: false

- name: Show it
  ansible.builtin.debug:
    msg: "{{ report.results | map(attribute='stdout_lines') | flatten }}"

- name: Show the log of the sandbox's operator, which is in no pod
  ansible.builtin.debug:
    msg: "{{ lookup('file', lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') ~ '/operator.log').splitlines() }}"
  when: not real_pods

- name: Fail
  ansible.builtin.fail:
    msg: The step "{{ ansible_failed_task.name }}" failed.
