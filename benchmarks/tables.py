"""A report as tables."""

from collections.abc import Iterator

from rich import box
from rich.console import Console
from rich.table import Table

from benchmarks.goals import goals
from benchmarks.meter import MEGABYTES_IN_A_MIB, Cost
from benchmarks.report import Report


def show(report: Report, console: Console) -> None:
    costs = Table("Work", box=box.MARKDOWN)
    for title in ("CPU s", "Wall s", "Requests", "Writes", "To objects", "Execs", "Peak MiB"):
        costs.add_column(title, justify="right")
    for work, cost in _costs(report):
        counts = (f"{count:g}" for count in (cost.requests, cost.writes, cost.object_writes, cost.execs))
        seconds = (f"{cost.cpu_seconds:.2f}", f"{cost.wall_seconds:.2f}")
        costs.add_row(work, *seconds, *counts, f"{cost.peak_megabytes / MEGABYTES_IN_A_MIB:.0f}")
    targets = Table("Goal", "Measured", "Target", "Met", box=box.MARKDOWN)
    for goal in goals(report):
        target = f"at {'least' if goal.at_least else 'most'} {goal.limit:g}" if goal.limit else "0"
        measured = f"{round(goal.measured, 2 if goal.measured < 20 else None):g}"
        targets.add_row(goal.name, measured, target, "yes" if goal.is_met else "[bold red]NO")
    console.print(*(table for table in (costs, targets) if table.rows))
    if shards := report.shards:
        console.print(
            f"Three shards brought up {shards.size} instances in {shards.seconds:.0f} s, "
            f"with {shards.runs} runs. When {shards.ready_at_the_kill} were ready, a leader was killed; "
            f"the standby's first run began {shards.failover_seconds:.1f} s later. "
            f"Then {shards.moves} instances changed shard during a run."
        )
    for other in report.operators:
        left = ", ".join(other.left_after_deletion) or "nothing"
        summary = (
            f"{other.name} made {other.objects} objects, and was quiet after run {other.runs_until_quiet}."
        )
        for line in (f"{summary} Its deletion left {left}.", *other.differences):
            console.print(line, markup=False)
    console.print(f"Short work: medians of {report.repetitions}. The node is simulated.")
    console.print(f"{report.machine}; load average {report.load_at_start:.1f} at the start.")


def _costs(report: Report) -> Iterator[tuple[str, Cost]]:
    if report.baseline:
        yield "Baseline: one further k8s task", report.baseline.median
    if awx := report.awx:
        yield "AWX: first install", awx.first_install.median
        yield f"AWX: unchanged{_counted(awx.unchanged_tasks, 'tasks')}", awx.unchanged.median
        yield "AWX: deleted Service", awx.deleted_service.median
        yield "AWX: edited Deployment", awx.edited_deployment.median
        yield "AWX: idle", awx.idle.cost
    if stock := report.stock:
        yield f"Stock role: the operator{_counted(stock.tasks, 'tasks')}", stock.runtime.median
        yield "Stock role: plain Ansible", stock.plain.median
    for other in report.operators:
        yield f"{other.name}: the operator, {other.tasks} tasks", other.runtime.median
        yield f"{other.name}: plain Ansible", other.plain
    for fleet in report.fleets:
        yield f"{fleet.size} instances: install", fleet.install
        yield f"{fleet.size} instances: one unchanged", fleet.unchanged.median
        yield f"{fleet.size} instances: restart{_counted(fleet.restart.runs, 'runs')}", fleet.restart.cost
    if old := report.old_backups:
        yield f"No backups: restart{_counted(old.restart_without.runs, 'runs')}", old.restart_without.cost
        yield f"{old.count} backups: take-over", old.take_over
        yield f"{old.count} backups: restart{_counted(old.restart.runs, 'runs')}", old.restart.cost
    if clutter := report.clutter:
        yield "No unrelated objects: start and edit", clutter.without.cost
        yield f"{clutter.count} unrelated objects: start and edit", clutter.within.cost


def _counted(count: int | None, things: str) -> str:
    return "" if count is None else f", {count} {things}"
