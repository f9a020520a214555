"""What keeps a resource from being ready, or deserves its owner's attention."""

from dataclasses import replace

from ansible_operator.base.findings import Condition as Condition
from ansible_operator.base.findings import Finding as Finding


def warning(reason: str, message: str) -> Finding:
    return Finding(reason, message, "warning")


def waiting(reason: str, message: str) -> Finding:
    return Finding(reason, message, "waiting")


def stalled(reason: str, message: str) -> Finding:
    return Finding(reason, message, "stalled")


def watched(finding: Finding) -> Finding:
    """For a wait whose trouble would show only in an Event or a log, which start no run."""
    return replace(finding, at_most=6)


class Stalled(Exception):
    """Nothing can be planned until a person acts."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.finding = stalled(reason, message)


class InvalidSpec(Stalled):
    def __init__(self, field: str, problem: str) -> None:
        super().__init__("InvalidSpec", f"{field}: {problem}")


class InstanceMissing(Stalled):
    def __init__(self, name: str) -> None:
        super().__init__(
            "InstanceMissing", f"There is no AWX named {name} in this namespace; check deployment_name"
        )
