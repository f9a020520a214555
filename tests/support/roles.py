"""What the shipped roles ask for."""

import yaml


def steps_in(file):
    """The plan and the name of each step, in the order of the file and of those that it imports."""
    for task in yaml.safe_load(file.read_text()):
        if imported := task.get("ansible.builtin.import_tasks"):
            yield from steps_in(file.with_name(imported))
        elif run := task.get("awx_operator.plan.run"):
            yield from ((run["plan"], name) for name in run["steps"])
