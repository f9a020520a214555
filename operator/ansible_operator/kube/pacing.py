"""Rate limits."""

import asyncio
import re
import time
from http import HTTPStatus

from ansible_operator.base.durations import format_duration
from ansible_operator.kube.errors import ApiError

_PATH = re.compile(r"(/api/[^/]+|/apis/[^/]+/[^/]+)(?:/namespaces/[^/]+)?/([^/]+)(/[^/]+)?(/.+)?")
# A longer pause is not waited out, or the task would time out without a word of why.
_LONGEST_WAIT = 10


class Pace:
    """So many a second, after a burst. A rate of 0 is no limit."""

    def __init__(self, rate: float, burst: int) -> None:
        self._interval, self._burst = 1 / rate if rate else 0, burst
        self._booked_until = -float("inf")

    def book(self, now: float) -> float:
        """Take the next turn, and return the seconds until it comes."""
        self._booked_until = max(self._booked_until, now - self._burst * self._interval) + self._interval
        return max(0, self._booked_until - now)


class Throttle:
    """What a request waits for: its turn, and the end of any pause that the server has asked for.

    A pause holds back only requests of the same sort, since one kind's trouble must not stop the others.
    """

    def __init__(self, rate: float, burst: int) -> None:
        self._pace = Pace(rate, burst)
        self._pauses: dict[str, float] = {}

    def pause(self, method: str, target: str, seconds: float) -> None:
        now, sort = time.monotonic(), _sort_of(method, target)
        self._pauses = {other: end for other, end in self._pauses.items() if end > now}
        self._pauses[sort] = max(self._pauses.get(sort, 0), now + seconds)

    async def wait(self, method: str = "", target: str = "") -> float:
        """Returns the seconds waited."""
        sort, waited = _sort_of(method, target) if self._pauses else "", 0.0
        while (left := self._pauses.get(sort, 0) - time.monotonic()) > 0:
            if waited + left > _LONGEST_WAIT:
                message = f"the API server is busy, and has asked for {format_duration(round(left))} more"
                raise ApiError(HTTPStatus.TOO_MANY_REQUESTS, f"{message} without {sort}")
            await asyncio.sleep(left)
            waited += left
        # A turn is booked after the pause, or all that waited would go at once.
        if delay := self._pace.book(time.monotonic()):
            await asyncio.sleep(delay)
        return waited + delay


def _sort_of(method: str, target: str) -> str:
    """Namespaces and names are left out, except for what concerns one object alone, such as an eviction."""
    path = target.partition("?")[0]
    if not (match := _PATH.fullmatch(path)) or match[4] not in (None, "/status"):
        return f"{method} {path}"
    return f"{method} {match[1]}/{match[2]}{'/*' if match[3] else ''}{match[4] or ''}"
