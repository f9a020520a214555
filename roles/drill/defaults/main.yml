---
# The AWXDrill's spec, validated and with its defaults. It costs nothing until a task reads it.
drill_spec: "{{ lookup('awx_operator.plan.spec') }}"
