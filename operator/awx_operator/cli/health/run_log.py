"""A resource's last run, from the operator's JSON log."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from awx_operator.cli.live.manager import CONTAINER
from awx_operator.cli.live.operators import Operators
from awx_operator.core.objects import Object

_LINES = 5000
_TASK_START, _TASK_END = "[playbook task start]", "[playbook task end]"


class NoRun(Exception):
    """Says why there is none to show."""


@dataclass(frozen=True)
class TaskTime:
    name: str
    result: str
    seconds: float | None


@dataclass
class Run:
    started: str
    cause: str
    outcome: str = "running"
    seconds: float | None = None
    tasks: list[TaskTime] = field(default_factory=list)


def operator_logs(operators: Operators, resource: Object) -> list[str]:
    """One for each replica of the operators that serve it. Raises NoRun."""
    if not operators.all:
        raise NoRun("no operator's Deployment was found; give its log with --operator-log")
    if not (serving := operators.serving(resource)):
        raise NoRun("no shard serves it")
    if not (ours := [manager for manager in serving if not manager.is_upstream]):
        raise NoRun("upstream's operator does not log its runs' times")
    logs = [
        manager.api.log(pod, CONTAINER, _LINES)
        for manager in ours
        for pod in manager.pods()
        if pod.get("status", {}).get("phase") == "Running"
    ]
    if not logs:
        raise NoRun(f"the operator {ours[0]} has no running pod")
    return logs


def last_run(logs: list[str], resource: Object) -> Run:
    """Raises NoRun."""
    runs: dict[str, Run] = {}
    for line in (line for log in logs for line in _lines_about(log, resource)):
        job, said = str(line.get("job")), line.get("msg")
        if said == "Run started":
            runs[job] = Run(_time(line.get("ts")), str(line.get("cause", "")))
        elif run := runs.get(job):
            _note(run, said, line)
    if not runs:
        raise NoRun("the operator's recent log has none in JSON at level info")
    return max(reversed(runs.values()), key=lambda run: run.started)


def _note(run: Run, said: object, line: Object) -> None:
    seconds = line.get("duration") if isinstance(line.get("duration"), int | float) else None
    if said in (_TASK_START, _TASK_END) and run.tasks and run.tasks[-1].result == "running":
        run.tasks.pop()
    if said == _TASK_START:
        run.tasks.append(TaskTime(_task(line.get("EventData.Name")), "running", None))
    elif said == _TASK_END:
        run.tasks.append(TaskTime(_task(line.get("EventData.Task")), str(line.get("result")), seconds))
    elif said == "Run finished":
        run.outcome, run.seconds = str(line.get("outcome")), seconds


def _task(name: object) -> str:
    return str(name).rpartition(" : ")[2]


def _lines_about(log: str, resource: Object) -> Iterator[Object]:
    metadata = resource["metadata"]
    for text in log.split("\n"):
        try:
            # `kubectl logs --prefix` and `--timestamps` put words before it.
            line = json.loads(text[text.index("{") :])
        except (ValueError, RecursionError):
            continue
        is_its = all(line.get(key) == metadata[key] for key in ("name", "namespace"))
        if is_its and str(line.get("gvk")).endswith(f"Kind={resource['kind']}"):
            yield line


def _time(value: Any) -> str:
    """From any of the encodings of --zap-time-encoding."""
    try:
        if isinstance(value, str):
            moment = datetime.fromisoformat(value)
        else:
            moment = datetime.fromtimestamp(
                value / (1e9 if value > 1e15 else 1e3 if value > 1e11 else 1), UTC
            )
        return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
    except (ValueError, TypeError, OverflowError, OSError):
        return ""
