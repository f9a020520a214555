from ansible_operator.plugins.actions import Wait


class ActionModule(Wait):
    """Documented in modules/wait.py."""
