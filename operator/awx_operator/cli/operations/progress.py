"""Work under way, on standard error: a bar on a terminal, and elsewhere a line for each change."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column

from awx_operator.cli import output


def percentage(text: str) -> float | None:
    """A dump's size is not known beforehand, so only a restore has one."""
    match = re.search(r"(?<![0-9.])([0-9]{1,3}(\.[0-9]+)?) ?%", text)
    return min(float(match[1]), 100) if match else None


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    console = output.console(stderr=True)
    if not console.is_terminal:
        yield output.remark
        return
    words = TextColumn("{task.description}", markup=False, table_column=Column(overflow="fold"))
    with Progress(BarColumn(20), TimeElapsedColumn(), words, console=console, transient=True) as bar:
        task = bar.add_task("", total=None)

        def show(text: str) -> None:
            done = percentage(text)
            bar.tasks[0].total = None if done is None else 100
            # At its total, the task would count as finished and its clock would stop.
            bar.update(task, description=text, completed=min(done or 0, 99.9))

        yield show
