"""What keeps a resource from being ready, or deserves its owner's attention."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    reason: str
    message: str
    severity: Literal["warning", "waiting", "stalled"]


def warning(reason: str, message: str) -> Finding:
    return Finding(reason, message, "warning")


def waiting(reason: str, message: str) -> Finding:
    return Finding(reason, message, "waiting")


def stalled(reason: str, message: str) -> Finding:
    return Finding(reason, message, "stalled")


class Stalled(Exception):
    """Nothing can be planned until a person acts."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.finding = stalled(reason, message)


class InvalidSpec(Stalled):
    def __init__(self, field: str, problem: str) -> None:
        super().__init__("InvalidSpec", f"{field}: {problem}")
