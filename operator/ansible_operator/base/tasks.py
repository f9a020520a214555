"""Ending asyncio tasks."""

import asyncio
from collections.abc import Iterable
from typing import Any

# Longer than it takes to kill a run, which another cancellation would cut short.
_SECONDS_BETWEEN_CANCELS = 3


async def cancel_all(tasks: "Iterable[asyncio.Task[Any]]") -> None:
    """A library may swallow a cancellation that meets one of its own time-outs, so it is repeated."""
    left = set(tasks)
    while left:
        for task in left:
            task.cancel()
        _, left = await asyncio.wait(left, timeout=_SECONDS_BETWEEN_CANCELS)
