"""The targets, and how a report measures up to them."""

from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.awx import AwxResults
from benchmarks.fleet import FleetResults
from benchmarks.meter import MEGABYTES_IN_A_MIB
from benchmarks.old_backups import OldBackupResults
from benchmarks.report import Report

# Two measurements of the same work differ by about this much.
_NOISE = 1.1


class Goal(NamedTuple):
    name: str
    measured: float
    limit: float
    at_least: bool = False

    @property
    def is_met(self) -> bool:
        return self.measured >= self.limit if self.at_least else self.measured <= self.limit


def goals(report: Report) -> Iterator[Goal]:
    if report.awx and report.baseline:
        yield from _of_one_instance(report.awx, report.baseline.median.cpu_seconds)
    if stock := report.stock:
        gain = stock.plain.median.cpu_seconds / stock.runtime.median.cpu_seconds
        yield Goal("Stock role: times less CPU than plain Ansible", gain, 12, at_least=True)
    for other in report.operators:
        gain = other.plain.cpu_seconds / other.runtime.median.cpu_seconds
        yield Goal(f"{other.name}: times less CPU than plain Ansible", gain, 5, at_least=True)
        yield Goal(f"{other.name}: differences from plain Ansible", len(other.differences), 0)
    if len(report.fleets) == 2 and report.baseline:
        yield from _of_fleets(report.fleets[0], report.fleets[1], report.baseline.median.cpu_seconds)
    if report.old_backups and report.baseline:
        yield from _of_old_backups(report.old_backups, report.baseline.median.cpu_seconds)
    if clutter := report.clutter:
        name, without, within = f"{clutter.count} unrelated objects", clutter.without, clutter.within
        idle, peak = (
            within.idle_megabytes / without.idle_megabytes,
            within.cost.peak_megabytes / without.cost.peak_megabytes,
        )
        yield Goal(f"{name}: % more memory, idle", 100 * (idle - 1), 10)
        yield Goal(f"{name}: % more memory, peak", 100 * (peak - 1), 10)
    if shards := report.shards:
        yield Goal("Shards: runs that overlap", shards.overlaps, 0)
        yield Goal("Shards: instances last run by the wrong shard", shards.strays, 0)


def _of_one_instance(awx: AwxResults, task: float) -> Iterator[Goal]:
    touches = sum(cost.object_writes + cost.execs for cost in awx.unchanged.repetitions)
    works = awx.first_install, awx.unchanged, awx.deleted_service, awx.edited_deployment
    peak = max(work.median.peak_megabytes for work in works)
    yield Goal("Unchanged AWX: CPU in baseline tasks", awx.unchanged.median.cpu_seconds / task, 0.8)
    yield Goal("Unchanged AWX: writes to objects and execs, in all", touches, 0)
    yield Goal("First install: CPU in baseline tasks", awx.first_install.median.cpu_seconds / task, 10)
    yield Goal("Deleted Service: seconds to repair", awx.deleted_service.median.wall_seconds, 1)
    yield Goal("Edited Deployment: seconds to repair", awx.edited_deployment.median.wall_seconds, 2)
    yield Goal("One instance: peak MiB", peak / MEGABYTES_IN_A_MIB, 200)
    yield Goal("One instance: idle MiB", awx.idle.cost.peak_megabytes / MEGABYTES_IN_A_MIB, 120)
    if awx.idle.runs is not None:
        yield Goal(f"Runs started in {awx.idle.seconds:g} idle seconds", awx.idle.runs, 0)


def _of_fleets(small: FleetResults, large: FleetResults, task: float) -> Iterator[Goal]:
    name, restart, growth = f"{large.size} instances", large.restart, f"From {small.size} to {large.size}"
    peak = max(large.install.peak_megabytes, restart.cost.peak_megabytes)
    each_install = large.install.cpu_seconds / large.size / (small.install.cpu_seconds / small.size)
    each_run = large.unchanged.median.cpu_seconds / small.unchanged.median.cpu_seconds
    yield Goal(f"{name}: CPU in baseline tasks", large.install.cpu_seconds / task, 10 * large.size)
    yield Goal(f"{name}: peak MiB", peak / MEGABYTES_IN_A_MIB, 400)
    yield Goal("Restart: writes to objects of unedited instances", restart.cost.object_writes, 0)
    yield Goal("Restart: seconds from exec to an earlier edit", restart.seconds_to_earlier_edit, 5)
    yield Goal("Restart: seconds to an edit during the sweep", restart.seconds_to_later_edit, 5)
    yield Goal(f"{growth}: ratio of CPU for each install", each_install, _NOISE)
    yield Goal(f"{growth}: ratio of CPU for an unchanged run", each_run, _NOISE)


def _of_old_backups(results: OldBackupResults, task: float) -> Iterator[Goal]:
    name, without, within = f"{results.count} backups", results.restart_without, results.restart
    yield Goal(
        f"{name}: take-over in baseline tasks", results.take_over.cpu_seconds / task, results.count / 25
    )
    delay = within.seconds_to_earlier_edit - without.seconds_to_earlier_edit
    yield Goal(f"{name}: seconds added to an edit at a restart", delay, 1)
    delay = results.edit_seconds_in_take_over - results.edit_seconds_without
    yield Goal(f"{name}: seconds added to an edit at their take-over", delay, 1)
    yield Goal(f"{name}: ratio of CPU for a restart", within.cost.cpu_seconds / without.cost.cpu_seconds, 1.5)
