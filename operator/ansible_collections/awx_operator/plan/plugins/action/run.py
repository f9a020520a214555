from awx_operator.plugins.run import Run


class ActionModule(Run):
    """Documented in modules/run.py."""
