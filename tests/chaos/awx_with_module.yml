---
# The shipped roles run no module, so this puts a stock task before the installer, as a user may.
- name: Reconcile an AWX
  hosts: localhost
  gather_facts: false
  pre_tasks:
    - name: Run a module, while chaos wants one to hit
      ansible.builtin.command: sleep 0.5
      changed_when: false
      when: "'chaos/module' in _awx_ansible_com_awx.metadata.annotations | default({})"
  roles:
    - installer
