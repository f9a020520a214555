"""Measures one piece of work, and takes medians over repetitions."""

import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Protocol

from kube_sandbox import Sandbox

MEGABYTES_IN_A_MIB = 2**20 / 1e6


class ProcessTree(Protocol):
    def cpu_seconds(self) -> float: ...
    def pss(self) -> int: ...


@dataclass
class Cost:
    cpu_seconds: float = 0
    wall_seconds: float = 0
    requests: float = 0
    writes: float = 0
    object_writes: float = 0  # all but the resource's status and Events
    execs: float = 0
    peak_megabytes: float = 0


@dataclass
class Meter:
    sandbox: Sandbox
    samples_memory: bool
    sample_seconds: float = 0.02
    # Writes to objects whose names begin so are not counted.
    excused: tuple[str, ...] = ()

    def measure(
        self, tree: ProcessTree, work: Callable[[], object], settle: Callable[[], None] = lambda: None
    ) -> Cost:
        """Wall time ends with `work`. Everything else also counts what happens during `settle`."""
        cost, mark, cpu = Cost(), self.sandbox.audit_mark(), tree.cpu_seconds()
        with self._sampling(tree, cost):
            started = time.monotonic()
            work()
            cost.wall_seconds = time.monotonic() - started
            settle()
        cost.cpu_seconds = tree.cpu_seconds() - cpu
        events = [e for e in self.sandbox.audit_events(mark) if e.user_agent != "kube-sandbox"]
        stored = (event for event in events if event.is_write and not event.resource.endswith("reviews"))
        writes = [event for event in stored if not event.name.startswith(self.excused)]
        cost.requests, cost.writes = len(events), len(writes)
        cost.object_writes = sum(e.subresource != "status" and e.resource != "events" for e in writes)
        cost.execs = sum(event.is_exec and not event.is_lookout for event in events)
        return cost

    @contextmanager
    def _sampling(self, tree: ProcessTree, cost: Cost) -> Iterator[None]:
        done = threading.Event()

        def sample() -> None:
            while self.samples_memory and not done.wait(self.sample_seconds):
                cost.peak_megabytes = max(cost.peak_megabytes, tree.pss() / 1e6)

        sampler = threading.Thread(target=sample)
        sampler.start()
        try:
            yield
        finally:
            done.set()
            sampler.join()


@dataclass
class Result:
    median: Cost
    repetitions: list[Cost]


def repeat(sandbox: Sandbox, repetitions: int, once: Callable[[Meter], Cost]) -> Result:
    """Sampling memory slows the work, so it happens in a first pass, which also warms caches."""
    peak = once(Meter(sandbox, samples_memory=True)).peak_megabytes
    costs = [once(Meter(sandbox, samples_memory=False)) for _ in range(repetitions)]
    median = Cost(*(statistics.median(getattr(cost, field.name) for cost in costs) for field in fields(Cost)))
    median.peak_megabytes = peak
    return Result(median, costs)
