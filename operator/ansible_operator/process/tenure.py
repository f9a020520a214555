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

    def __init__(self, workspace: Path | None = None) -> None:
        self._end = ctypes.c_double(math.inf)
        if workspace:
            self._share(workspace / "tenure")

    @property
    def seconds_left(self) -> float:
        return max(0, self._end.value - now())

    def end_at(self, moment: float) -> None:
        self._end.value = moment

    def _share(self, file: Path) -> None:
        if not file.exists():
            file.write_bytes(self._end)
        with file.open("r+b") as shared:
            self._end = ctypes.c_double.from_buffer(mmap.mmap(shared.fileno(), 0))
