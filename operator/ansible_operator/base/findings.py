"""Something that a role wants said on the resource."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, with_config

_Word = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9]{0,127}$")]


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Finding:
    reason: _Word
    message: str
    severity: Literal["warning", "waiting", "stalled"] = "waiting"
    # The next run starts after at most so many seconds.
    at_most: Annotated[float | None, Field(gt=0)] = None
    # A stall whose message begins so stays on show during this wait.
    retry_of: str = ""


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Condition:
    """One of the role's own, beside those that come from the run's outcome."""

    type: _Word
    holds: bool
    reason: _Word
    message: str = ""
