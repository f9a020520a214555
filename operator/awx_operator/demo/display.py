"""How the demo looks."""

from collections import defaultdict
from collections.abc import Iterable

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from kube_sandbox.client import Object
from kube_sandbox.process import Log

_STYLES = {"ok": "green", "succeeded": "green", "changed": "yellow", "waiting": "cyan", "skipped": "dim"}


class Display:
    def __init__(self) -> None:
        self._console = Console(highlight=False, markup=False)
        self._steps = 0
        self._seen_tasks: set[str] = set()
        self._repeats = 0

    def step(self, title: str) -> None:
        self._steps += 1
        self._console.print()
        self._console.rule(Text(f"{self._steps}. {title}", "bold"), align="left", style="blue")

    def say(self, text: str, style: str = "") -> None:
        self._console.print(Padding(Text(text, style), (0, 2), expand=False))

    def confirm(self, text: str) -> None:
        self.say(f"✓ {text}", "bold green")

    def log(self, record: Log) -> None:
        """Show one of the operator's log records, if it is part of the story."""
        match record["msg"]:
            case "Run started":
                self._repeats = 0
                self.say(f"Run started: {record['cause']}", "bold")
            case "[playbook task end]":
                task, result = record["EventData.Task"], record["result"]
                if task in self._seen_tasks and result in ("ok", "skipped"):
                    self._repeats += 1
                else:
                    self._seen_tasks.add(task)
                    self._timed(f"  {result}", record["duration"], task)
            case "Run finished":
                repeats = f" ({self._repeats} earlier tasks had nothing to do)" if self._repeats else ""
                self._timed(record["outcome"], record["duration"], record.get("reason", "") + repeats)
            case "Task timed out" | "Task was killed":
                self._seen_tasks.discard(record["EventData.Task"])  # so that the retry shows
                self.say(
                    f"  {record['msg']} on attempt {record['attempt']}: {record['EventData.Task']}", "red"
                )
            case message if record["level"] in ("warn", "error"):
                detail = record.get("error") or record.get("output")
                self.say(f"  {message}: {detail}" if detail else f"  {message}", "red")

    def objects(self, objects: Iterable[Object]) -> None:
        names = defaultdict(list)
        for obj in objects:
            names[obj["kind"]].append(obj["metadata"]["name"])
        table = Table.grid(padding=(0, 2))
        table.add_column(style="cyan", no_wrap=True)
        for kind, of_kind in names.items():
            table.add_row(kind, ", ".join(of_kind))
        self._console.print(Padding(table, (0, 2), expand=False))

    def _timed(self, result: str, seconds: float, subject: str) -> None:
        label = (f"{result:10}", _STYLES.get(result.strip(), "red"))
        self._console.print(Text.assemble("  ", label, (f"{seconds:6.2f} s  ", "dim"), subject))
