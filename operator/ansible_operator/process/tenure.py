"""Until when this operator may act. Runs share it, so they end on time even if the operator is frozen."""

import ctypes
import math
import mmap
import time
from pathlib import Path


def now() -> float:
    """Unlike the monotonic clock, this goes on while the machine is suspended."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


class Tenure:
    """Endless until a Lease sets its end."""

    def __init__(self, workspace: Path) -> None:
        if not (file := workspace / "tenure").exists():
            file.write_bytes(ctypes.c_double(math.inf))
        with file.open("r+b") as shared:
            self._end = ctypes.c_double.from_buffer(mmap.mmap(shared.fileno(), 0))

    @property
    def seconds_left(self) -> float:
        return max(0, self._end.value - now())

    def end_at(self, moment: float) -> None:
        self._end.value = moment
