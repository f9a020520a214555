"""Bounds the runs of all kinds together."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Slots:
    """A kind with no run under way may always start one. So none waits for another, whose runs may be
    waiting for it in turn. A limit of 0 is none."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._taken: Counter[str] = Counter()
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def held_by(self, kind: str) -> AsyncIterator[None]:
        while self._taken[kind] and 0 < self._limit <= self._taken.total():
            self._freed.clear()
            await self._freed.wait()
        self._taken[kind] += 1
        try:
            yield
        finally:
            self._taken[kind] -= 1
            self._freed.set()
