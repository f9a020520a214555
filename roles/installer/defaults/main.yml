---
# The AWX's spec, validated and with its defaults. It costs nothing until a task reads it.
installer_spec: "{{ lookup('awx_operator.plan.spec') }}"
# By point, the task files to run there. Default: those in the folder of hooks.
installer_hooks: "{{ lookup('awx_operator.plan.hooks') }}"
