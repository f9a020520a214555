"""How many runs the container's CPU and memory limits leave room for."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ansible_operator.process import cgroups

# Measured with room to spare: the operator with its warm parent and cache, and a run of stock modules.
_BYTES_AT_REST, _BYTES_A_RUN = 192 * 2**20, 64 * 2**20
# cgroup v1 writes "no limit" as a huge number.
_NO_MEMORY_LIMIT = 2**60


class Limits:
    def __init__(self, root: Path = Path("/")) -> None:
        self._root = root

    @property
    def cpus(self) -> int:
        shares = [
            *self._numbers("", "cpu.max"),
            *self._numbers("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
        ]
        quotas = [math.ceil(quota / period) for quota, period in shares if quota > 0]
        return min([len(os.sched_getaffinity(0)), *quotas])

    @property
    def memory(self) -> int | None:
        limits = [*self._numbers("", "memory.max"), *self._numbers("memory", "memory.limit_in_bytes")]
        return min((limit for (limit,) in limits if limit < _NO_MEMORY_LIMIT), default=None)

    @property
    def runs_for_each_kind(self) -> int:
        """With one worker, one hung resource would hold up all the others."""
        return max(2, self.cpus)

    @property
    def runs_in_all(self) -> int:
        """0 is any number."""
        memory = self.memory
        return 0 if memory is None else max(2, (memory - _BYTES_AT_REST) // _BYTES_A_RUN)

    def _numbers(self, controller: str, *files: str) -> Iterator[list[int]]:
        for folder in cgroups.folders(self._root, controller):
            with suppress(OSError, ValueError):  # no such limit, or "max"
                texts = [(folder / file).read_text() for file in files]
                yield [int(word) for word in " ".join(texts).split()]
