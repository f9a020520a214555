"""Rate limits."""

import asyncio
import time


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
    """What a request waits for: its turn, and the end of any pause that the server has asked for."""

    def __init__(self, rate: float, burst: int) -> None:
        self._pace = Pace(rate, burst)
        self._paused_until = 0.0

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    async def wait(self) -> float:
        """Returns the seconds waited."""
        began = now = time.monotonic()
        booked = False
        while now < self._paused_until or not booked:
            # A turn is booked after the pause, or all that waited would go at once.
            booked = now >= self._paused_until
            if delay := self._pace.book(now) if booked else self._paused_until - now:
                await asyncio.sleep(delay)
                now = time.monotonic()
        return now - began
