"""All that one benchmark has measured."""

import os
import platform
from dataclasses import dataclass, field
from importlib import metadata

from benchmarks.awx import AwxResults
from benchmarks.clutter import ClutterResults
from benchmarks.fleet import FleetResults
from benchmarks.meter import Result
from benchmarks.old_backups import OldBackupResults
from benchmarks.others.trial import OperatorResults
from benchmarks.shards import ShardResults
from benchmarks.stock_role import StockResults


def _machine() -> str:
    versions = ", ".join(
        f"{name} {metadata.version(name)}" for name in ("ansible-core", "ansible", "kubernetes")
    )
    cores = len(os.sched_getaffinity(0))
    return f"{cores} {platform.machine()} cores, Python {platform.python_version()}, {versions}"


@dataclass
class Report:
    repetitions: int
    machine: str = field(default_factory=_machine)
    load_at_start: float = field(default_factory=lambda: os.getloadavg()[0])
    baseline: Result | None = None
    awx: AwxResults | None = None
    stock: StockResults | None = None
    operators: list[OperatorResults] = field(default_factory=list)
    # The small fleet, then the large one.
    fleets: list[FleetResults] = field(default_factory=list)
    old_backups: OldBackupResults | None = None
    clutter: ClutterResults | None = None
    shards: ShardResults | None = None
