"""Follows a run's events as they happen: log lines, metrics, and what the run came to."""

import sys
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from ansible_operator.base.durations import parse_duration
from ansible_operator.kube.objects import Obj
from ansible_operator.plugins.order import HEARTBEAT, INTERRUPTED, Interruption
from ansible_operator.proxy.sessions import Session
from ansible_operator.runner import failures
from ansible_operator.runner.failures import Failure
from ansible_operator.telemetry import metrics
from ansible_operator.telemetry.logs import TASK_DEBUG, TASK_END, TASK_FAILED, TASK_START, Logger, get_logger

_MOST_OUTPUT = 256 * 1024
_MOST_FAILURES = 5
_TASK_ENDS = {
    "runner_on_ok": "ok",
    "runner_on_skipped": "skipped",
    "runner_on_failed": "failed",
    "runner_on_unreachable": "failed",
}
_NO_START_LINE = ("set_fact", "debug")


@dataclass(kw_only=True)
class Reporting:
    """How a run is to be reported."""

    fields: Obj
    # tasks, everything or nothing.
    level: str
    # A second look at a resource that is still waiting is not news.
    quiet: bool
    streams_output: bool
    shorten_paths: Callable[[str], str]
    warn: Callable[[str, str], None]


@dataclass(kw_only=True)
class RunRecord:
    began: bool = False
    last_event_at: float = field(default_factory=time.monotonic)
    # Seconds that tasks have said they may wait.
    excused: float = 0
    # The last task that started, with its place, and whether it has ended.
    task: str = ""
    task_ended: bool = False
    failures: list[Failure] = field(default_factory=list)
    errors: deque[str] = field(default_factory=lambda: deque(maxlen=_MOST_FAILURES))
    # As the conditions' `ansibleResult`. None until the playbook has ended in good order.
    statistics: Obj | None = None
    requeue_after: float | None = None

    @property
    def place(self) -> str:
        """How far the run has got."""
        if not self.task:
            return "before its first task"
        return f"{'after' if self.task_ended else 'in'} {self.task[0].lower()}{self.task[1:]}"


class EventReader:
    def __init__(self, session: Session, reporting: Reporting) -> None:
        self.record = RunRecord()
        self._session, self._reporting = session, reporting
        self._redact = session.redactor.text
        self._log: Logger = get_logger("logging_event_handler").bind(**reporting.fields)
        self._routine = self._log.debug if reporting.quiet or reporting.level == "nothing" else self._log.info
        self._output: deque[str] = deque()
        self._output_size = 0
        # By host, for the task under way.
        self._interruptions: dict[str, Failure] = {}
        self._first_failed_items: dict[str, Obj] = {}

    @property
    def output(self) -> str:
        """The end of what ansible-playbook printed."""
        return self._redact("\n".join(self._output))

    def read(self, event: Obj) -> None:
        kind, data = event.get("event", ""), event.get("event_data") or {}
        record = self.record
        record.began, record.last_event_at = True, time.monotonic()
        text = event.get("stdout", "").replace("\r\n", "\n")
        self._keep(text)
        if kind == HEARTBEAT:
            record.excused = data["excused"]
            return
        if self._reporting.level == "everything":
            self._log.info("", event_type=kind, EventData=self._session.redactor.data(data))
        if kind == INTERRUPTED:
            self._interrupted(data.pop("host"), Interruption(**data))
        elif kind == "playbook_on_task_start":
            self._task_started(kind, data)
        elif kind in _TASK_ENDS:
            self._task_ended(kind, data)
        elif kind == "runner_item_on_failed" and "res" in data:
            self._first_failed_items.setdefault(data["host"], data["res"])
        elif kind == "runner_item_on_ok":
            self._note_result(kind, data)
        elif kind == "playbook_on_stats":
            counts = {name: sum(data[name].values()) for name in ("ok", "changed", "skipped", "failures")}
            counts["failures"] += sum(data["dark"].values())
            record.statistics = counts | {"completion": datetime.now(UTC).isoformat()}
        elif kind == "error" or (kind == "verbose" and not event.get("event_data") and text.strip()):
            record.errors.append(text)
        elif kind in ("warning", "deprecated") and text.strip():
            self._log.debug("Ansible warns", event_type=kind, output=self._redact(text))

    def _keep(self, text: str) -> None:
        if not text:
            return
        if self._reporting.streams_output:
            print(self._redact(text), file=sys.stdout, flush=True)
        self._output.append(text)
        self._output_size += len(text)
        while self._output_size > _MOST_OUTPUT:
            self._output_size -= len(self._output.popleft())

    def _task_started(self, kind: str, data: Obj) -> None:
        path = self._reporting.shorten_paths(data.get("task_path") or "")
        self.record.task, self.record.task_ended = failures.named(data["task"], path), False
        if data.get("task_action") not in _NO_START_LINE:
            self._routine(TASK_START, event_type=kind, **{"EventData.Name": self._redact(data["name"])})

    def _task_ended(self, kind: str, data: Obj) -> None:
        self.record.task_ended = True
        task, duration = self._redact(data["task"]), data.get("duration") or 0
        result = "changed" if kind == "runner_on_ok" and data.get("changed") else _TASK_ENDS[kind]
        if result == "failed":
            result = self._task_failed(kind, data, task)
        elif kind == "runner_on_ok":
            self._note_result(kind, data)
        self._interruptions.pop(data["host"], None)
        self._first_failed_items.pop(data["host"], None)
        metrics.task_duration.labels(self._session.watch.gvk, metrics.task_label(task)).observe(duration)
        self._routine(
            TASK_END, event_type=kind, **{"EventData.Task": task}, result=result, duration=round(duration, 3)
        )

    def _task_failed(self, kind: str, data: Obj, task: str) -> str:
        path = data.get("task_path") or ""
        data = data | {"res": self._first_failed_items.get(data["host"], data.get("res"))}
        ended = data["ended_at"]
        refusal = self._session.refusal_between(ended - (data.get("duration") or 0), ended)
        failure = self._interruptions.get(data["host"])
        failure = failure or failures.of_task(data, self._reporting.shorten_paths(path), refusal)
        result = "ignored" if data.get("ignore_errors") else "rescued" if data["rescued"] else "failed"
        if result == "failed" and len(self.record.failures) < _MOST_FAILURES:
            self.record.failures.append(failure)
        loud = result == "failed" and not self._reporting.quiet and self._reporting.level != "nothing"
        (self._log.error if loud else self._routine)(
            failures.shortened(self._redact(failure.message)),
            event_type=kind,
            error=TASK_FAILED if result == "failed" else None,
            **{"EventData.Task": task, "EventData.TaskArgs": "", "EventData.FailedTaskPath": path},
        )
        return result

    def _note_result(self, kind: str, data: Obj) -> None:
        action, result = data.get("task_action", "").rpartition(".")[2], data.get("res") or {}
        if action == "requeue_after" and "period" in result:
            try:
                self.record.requeue_after = parse_duration(str(result["period"])) or None
            except ValueError as error:
                self.record.failures.append(
                    Failure(failures.TASK_FAILED, f"{self.record.task} failed: {error}")
                )
        elif action == "debug" and "results" not in result:
            said = {
                name: value for name, value in result.items() if not name.startswith(("_ansible", "changed"))
            }
            fields = self._session.redactor.data(
                {"EventData.TaskArgs": data.get("arguments", ""), "said": said}
            )
            self._routine(TASK_DEBUG, event_type=kind, **fields)

    def _interrupted(self, host: str, event: Interruption) -> None:
        task = self._redact(event.task)
        labels = self._session.watch.gvk, metrics.task_label(task)
        (metrics.task_timeouts if event.timed_out else metrics.task_kills).labels(*labels).inc()
        failure = failures.of_interruption(event, self._reporting.shorten_paths(event.task_path))
        self._log.warning(
            "Task timed out" if event.timed_out else "Task was killed",
            **{"EventData.Task": task, "EventData.FailedTaskPath": event.task_path},
            attempt=event.attempt,
            attempts=event.attempts,
            error=event.what if event.timed_out else f"{event.what}. {event.detail}".strip(),
            where=event.detail if event.timed_out else None,
        )
        if event.retried:
            metrics.task_retries.labels(*labels).inc()
            self._reporting.warn(failure.reason, self._redact(failure.message))
        elif event.recoverable:
            self._interruptions[host] = failure
        else:
            self.record.failures.append(failure)
