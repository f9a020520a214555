---
- name: List the CRDs that no test made
  ansible.builtin.command:
    argv: ["{{ kubectl }}", get, crd, --output=name, "--selector=!{{ test_label }}"]
  register: other_crds
  changed_when: false

- name: Keep those of AWX
  ansible.builtin.set_fact:
    foreign_crds: "{{ other_crds.stdout_lines | select('search', '[.]awx[.]ansible[.]com$') | map('basename') }}"
