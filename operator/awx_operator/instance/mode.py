"""What the operator may do to an instance."""

from enum import Enum, auto


class Mode(Enum):
    SETTING_UP = auto()  # some of its Secrets are yet to be generated
    SERVING = auto()
    IDLE = auto()  # idle_deployment
    FROZEN = auto()  # auto_upgrade is false, and it has been up
    FROZEN_WITHOUT_INPUTS = auto()  # and a Secret is unsound, so it can only be diagnosed
