"""A command that a role wants kept running in a pod."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import ConfigDict, Field, with_config


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Lookout:
    """Its last line is its answer. It must print one at least every minute, or end."""

    pod: str
    container: str
    command: tuple[str, ...]
    # The seconds after which it is started again when it has ended.
    period: Annotated[float, Field(ge=1)]
    # With another value, it is another command: what it said of a container's earlier life does not count.
    life: str = ""
    # For its input. The command itself goes into a URL, which a proxy may limit and an audit log keeps.
    given: str = ""
