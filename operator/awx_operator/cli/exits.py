"""How a command ends."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    PROBLEM = 1  # the command worked, and the answer is no
    ERROR = 2  # it could not do its job
    PENDING = 3  # the operator is still at work
    INTERRUPTED = 130
    PIPE_CLOSED = 141


class CommandError(Exception):
    """Shown as one line, with no traceback."""
