from ansible_operator.plugins.actions import Apply


class ActionModule(Apply):
    """Documented in modules/apply.py."""
