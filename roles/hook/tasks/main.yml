---
- name: Run the tasks that are due
  ansible.builtin.include_tasks: "{{ hook_file }}"
  loop: "{{ hook_due.files }}"
  loop_control:
    loop_var: hook_file

- name: Note that they have run
  ansible_operator.kube.apply:
    objects: ["{{ hook_due.done }}"]
