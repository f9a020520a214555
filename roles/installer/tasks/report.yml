---
- name: Wait for AWX to be up, and report its version, URL and Secrets
  awx_operator.plan.run:
    plan: installer
    steps: [health_findings, gateway_findings, status]
    hooks: "{{ installer_hooks }}"
  register: installer_report

- name: Run your own tasks now that AWX is up
  ansible.builtin.include_role:
    name: hook
  vars:
    hook_due: "{{ installer_report.hook }}"
  when: installer_report.hook is defined
