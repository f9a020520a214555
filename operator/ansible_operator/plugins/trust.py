"""Which texts Ansible may evaluate. From 2.19 on, only those marked so; before, all but those marked not."""

from typing import Any

import ansible.template

from ansible_operator.base.texts import each_text
from ansible_operator.plugins.core_version import SINCE_2_19


def as_templates(value: Any) -> Any:
    return each_text(value, ansible.template.trust_as_template) if SINCE_2_19 else value


def as_text(value: Any) -> Any:
    return value if SINCE_2_19 else ansible.template.wrap_var(value)
