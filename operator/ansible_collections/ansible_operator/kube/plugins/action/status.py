from ansible_operator.plugins.actions import Status


class ActionModule(Status):
    """Documented in modules/status.py."""
