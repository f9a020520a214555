"""Readies a process's memory for being forked many times."""

import ctypes
import gc
from collections.abc import Callable
from functools import partial

from ansible_operator.process.memory import give_back

_BYTES_HEADER = 33
_SMALL_SIZES = range(48, 513, 16)
# Blocks that lie side by side this often in a row come from a fresh pool.
_IN_A_ROW = 24
_MOST_TRIES = 50_000
_plugs: list[object] = []


def settle() -> None:
    """A fork copies each page that it writes to, and those copies are half of what a task costs.

    Collecting garbage writes to every page, so what exists now is frozen. New objects would go into
    the gaps between old ones, each on another page, so the gaps are filled.
    """
    gc.collect()
    _fill(16, object)
    _fill(32, partial(complex, 0, 1))
    for size in _SMALL_SIZES:
        _fill(size, partial(bytes, size - _BYTES_HEADER))
    give_back()
    malloc = ctypes.CDLL(None).malloc
    for size, count in ((4000, 100), (2000, 100), (1000, 100), (500, 100), (200, 2000), (50, 4000)):
        for _ in range(count):
            malloc(size)
    gc.freeze()


def _fill(size: int, allocate: Callable[[], object]) -> None:
    in_a_row = previous = 0
    for _ in range(_MOST_TRIES):
        _plugs.append(allocate())
        in_a_row = in_a_row + 1 if id(_plugs[-1]) - previous == size else 0
        previous = id(_plugs[-1])
        if in_a_row >= _IN_A_ROW:
            return
