from ansible_operator.plugins.actions import Read


class ActionModule(Read):
    """Documented in modules/read.py."""
