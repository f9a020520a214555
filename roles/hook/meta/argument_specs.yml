---
argument_specs:
  main:
    short_description: Run the task files that are due at a point, and note that they have run
    options:
      hook_due:
        description: The result C(hook) of M(awx_operator.plan.run).
        type: dict
        required: true
