"""Something that a role wants said on the resource."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, with_config


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Finding:
    reason: Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9]{0,127}$")]
    message: str
    severity: Literal["warning", "waiting", "stalled"] = "waiting"
    # The next run starts after at most so many seconds.
    at_most: Annotated[float | None, Field(gt=0)] = None
    # A stall whose message begins so stays on show during this wait.
    retry_of: str = ""
