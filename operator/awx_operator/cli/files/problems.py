"""Something wrong in a file, and where."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Problem:
    file: str
    line: int
    field: str
    message: str
    severity: Literal["error", "warning"] = "error"

    @property
    def is_error(self) -> bool:
        return self.severity == "error"

    def __str__(self) -> str:
        parts = (f"{self.file}:{self.line}", self.severity, self.field, self.message)
        return ": ".join(filter(None, parts))


class Unreadable(Exception):
    """The rest of the file cannot be understood."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line
