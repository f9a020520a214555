"""The benchmark's results as tables."""

import os
import platform
from dataclasses import dataclass, field
from importlib import metadata

from rich import box
from rich.console import Console
from rich.table import Table

from benchmarks.awx import AwxResults
from benchmarks.meter import Cost, Result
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

    def show(self, console: Console) -> None:
        costs = Table("Work", box=box.MARKDOWN)
        for title in ("CPU s", "Wall s", "Requests", "Writes", "To objects", "Execs", "Peak MB"):
            costs.add_column(title, justify="right")
        for work, cost in self._costs().items():
            counts = (f"{count:g}" for count in (cost.requests, cost.writes, cost.object_writes, cost.execs))
            seconds = (f"{cost.cpu_seconds:.2f}", f"{cost.wall_seconds:.2f}")
            costs.add_row(work, *seconds, *counts, f"{cost.peak_megabytes:.0f}")
        goals = Table("Goal", "Measured", "Target", "Met", box=box.MARKDOWN)
        for goal, measured, target, met in self._goals():
            goals.add_row(goal, measured, target, "yes" if met else "[bold red]NO")
        console.print(costs, goals)
        console.print(
            f"Medians of {self.repetitions}. The node is simulated, so no time goes to starting pods."
        )
        console.print(f"{self.machine}; load average {self.load_at_start:.1f} at the start.")

    def _costs(self) -> dict[str, Cost]:
        rows = {}
        if self.baseline:
            rows["Baseline: one further k8s task"] = self.baseline.median
        if awx := self.awx:
            rows["AWX: first install"] = awx.first_install.median
            rows[f"AWX: unchanged, {awx.unchanged_tasks} tasks"] = awx.unchanged.median
            rows["AWX: deleted Service"] = awx.deleted_service.median
            rows["AWX: edited Deployment"] = awx.edited_deployment.median
            rows["AWX: idle"] = awx.idle.cost
        if stock := self.stock:
            rows[f"{stock.tasks} stock tasks: this runtime"] = stock.runtime.median
            rows[f"{stock.tasks} stock tasks: plain Ansible"] = stock.plain.median
        return rows

    def _goals(self) -> list[tuple[str, str, str, bool]]:
        def at_most(goal: str, measured: float, limit: float) -> tuple[str, str, str, bool]:
            return goal, f"{round(measured, 2):g}", f"at most {limit}" if limit else "0", measured <= limit

        goals = []
        if (awx := self.awx) and self.baseline:
            ratio = awx.unchanged.median.cpu_seconds / self.baseline.median.cpu_seconds
            touches = sum(cost.object_writes + cost.execs for cost in awx.unchanged.repetitions)
            goals += [
                at_most("Unchanged AWX: CPU in baseline tasks", ratio, 2),
                at_most("Unchanged AWX: writes to objects and execs, in all", touches, 0),
                at_most("Deleted Service: seconds to repair", awx.deleted_service.median.wall_seconds, 2),
                at_most("Edited Deployment: seconds to repair", awx.edited_deployment.median.wall_seconds, 2),
                at_most(f"Runs started in {awx.idle.seconds:g} idle seconds", awx.idle.runs, 0),
            ]
        if stock := self.stock:
            gain = stock.plain.median.cpu_seconds / stock.runtime.median.cpu_seconds
            goals.append(
                ("Stock role: times less CPU than plain Ansible", f"{gain:.1f}", "at least 7", gain >= 7)
            )
        return goals
