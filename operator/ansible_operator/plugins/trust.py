"""Which texts Ansible may evaluate. From 2.19 on, only those marked so; before, all but those marked not."""

from typing import Any

import ansible.template

from ansible_operator.base.texts import each_text

MARKS_TEMPLATES = hasattr(ansible.template, "trust_as_template")


def as_templates(value: Any) -> Any:
    return each_text(value, ansible.template.trust_as_template) if MARKS_TEMPLATES else value


def as_text(value: Any) -> Any:
    return value if MARKS_TEMPLATES else ansible.template.wrap_var(value)
