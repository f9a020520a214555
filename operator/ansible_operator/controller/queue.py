"""A queue of keys, not events: one run at a time for each key, and any burst makes one more."""

import asyncio
import time
from collections.abc import Hashable
from typing import Generic, NamedTuple, TypeVar

from ansible_operator.telemetry import metrics

K = TypeVar("K", bound=Hashable)
_MOST_URGENT_IN_A_ROW = 4


class Cause(NamedTuple):
    text: str
    # Timers and the sweep at start-up yield to whatever somebody has just changed.
    urgent: bool = True
    # The run is likely to end as the last one did, so it is logged only at debug level.
    repeat: bool = False


class WorkQueue(Generic[K]):
    def __init__(self, name: str) -> None:
        self._labels = name, name
        self._pending: dict[K, tuple[Cause, float]] = {}
        # Keys that may start, oldest first: the urgent ones, then the others.
        self._lanes: tuple[dict[K, None], dict[K, None]] = ({}, {})
        self._active: dict[K, float] = {}
        self._urgent_and_active: set[K] = set()
        self._timers: dict[K, asyncio.TimerHandle] = {}
        self._arrived = asyncio.Event()
        self._urgent_in_a_row = 0
        metrics.queue_depth.labels(*self._labels).set_function(lambda: sum(map(len, self._lanes)))
        metrics.queue_unfinished.labels(*self._labels).set_function(lambda: sum(self._ages()))
        metrics.queue_longest.labels(*self._labels).set_function(lambda: max(self._ages(), default=0))
        for metric in (metrics.queue_adds, metrics.queue_retries, metrics.queue_wait, metrics.queue_work):
            metric.labels(*self._labels)

    def add(self, key: K, cause: Cause) -> None:
        """It takes the place of any timer for the key."""
        self._cancel_timer(key)
        earlier, since = self._pending.get(key, (None, time.monotonic()))
        if earlier is None:
            metrics.queue_adds.labels(*self._labels).inc()
        elif earlier.urgent or not cause.urgent:
            if earlier.repeat and not cause.repeat:
                self._pending[key] = cause._replace(urgent=earlier.urgent), since
            return
        self._pending[key] = cause, since
        self._offer(key)

    def add_after(self, key: K, seconds: float, cause: Cause) -> None:
        if key not in self._pending:
            self._cancel_timer(key)
            self._timers[key] = asyncio.get_running_loop().call_later(seconds, self.add, key, cause)

    def discard(self, key: K) -> None:
        self._cancel_timer(key)
        self._pending.pop(key, None)
        for lane in self._lanes:
            lane.pop(key, None)

    @property
    def has_work(self) -> bool:
        return any(self._lanes)

    @property
    def has_urgent_work(self) -> bool:
        return bool(self._lanes[0])

    def is_pressed(self) -> bool:
        """Somebody's change is waiting, or is being served."""
        return self.has_urgent_work or bool(self._urgent_and_active)

    async def wait_for_work(self) -> None:
        while not self.has_work:
            self._arrived.clear()
            await self._arrived.wait()

    async def take(self) -> tuple[K, Cause]:
        """Call `done` afterwards."""
        await self.wait_for_work()
        urgent, routine = self._lanes
        # A resource that keeps changing must not starve the routine ones.
        lane = (
            urgent if urgent and not (routine and self._urgent_in_a_row >= _MOST_URGENT_IN_A_ROW) else routine
        )
        self._urgent_in_a_row = self._urgent_in_a_row + 1 if lane is urgent and routine else 0
        key = next(iter(lane))
        del lane[key]
        cause, since = self._pending.pop(key)
        self._active[key] = time.monotonic()
        if cause.urgent:
            self._urgent_and_active.add(key)
        metrics.queue_wait.labels(*self._labels).observe(self._active[key] - since)
        return key, cause

    def done(self, key: K) -> None:
        metrics.queue_work.labels(*self._labels).observe(time.monotonic() - self._active.pop(key))
        self._urgent_and_active.discard(key)
        if key in self._pending:
            self._offer(key)

    def _offer(self, key: K) -> None:
        if key not in self._active:
            urgent, routine = self._lanes
            routine.pop(key, None)
            (urgent if self._pending[key][0].urgent else routine)[key] = None
            self._arrived.set()

    def _cancel_timer(self, key: K) -> None:
        if timer := self._timers.pop(key, None):
            timer.cancel()

    def _ages(self) -> list[float]:
        return [time.monotonic() - started for started in self._active.values()]
