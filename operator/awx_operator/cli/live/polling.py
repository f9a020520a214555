"""Looking again and again, through the API server's outages."""

import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from awx_operator.cli import output
from awx_operator.cli.live.api import Refused

T = TypeVar("T")
_LONGEST_OUTAGE = 120


def poll(look: Callable[[], T], interval: float, timeout: float) -> Iterator[T]:
    """At least once, and until `timeout` unless that is 0."""
    started = time.monotonic()
    yield look()
    answered, is_lost = time.monotonic(), False
    while (left := started + timeout - time.monotonic() if timeout else interval) > 0:
        time.sleep(min(interval, left))
        try:
            seen = look()
        except Refused as error:
            if not error.is_transient or time.monotonic() - answered > _LONGEST_OUTAGE:
                raise
            if not is_lost:
                output.remark(f"warning: {error}; trying again")
            is_lost = True
        else:
            answered, is_lost = time.monotonic(), False
            yield seen
