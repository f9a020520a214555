"""Shapes ansible-runner's events: bounded in size, silent under `no_log`, and never on disk."""

import sys
import time
import uuid
from collections.abc import Iterable, Mapping
from typing import Any

from ansible.plugins.loader import callback_loader
from ansible.utils.display import Display

from ansible_operator.plugins.attempt import Progress
from ansible_operator.plugins.core_version import SINCE_2_19
from ansible_operator.plugins.order import REASON_KEY
from ansible_operator.plugins.seams import around

_LONGEST_TEXT = 16 * 1024
_MOST_RESULT_BYTES = 64 * 1024
_MOST_OUTPUT_BYTES = 16 * 2**20
_HIDDEN = "(hidden by no_log)"
_RESULTS_NEEDED = ("debug", "requeue_after")
# What is read of a failure. It goes first, so that a huge result cannot crowd it out.
_TELLING_KEYS = ("msg", "rc", "censored", REASON_KEY, "failed", "stderr", "module_stderr")


def clipped(text: str, most: int = _LONGEST_TEXT) -> str:
    """Cut between words, so that no half of a secret is left that redaction would miss."""
    if len(text) <= most:
        return text
    head = text[:most].rsplit(None, 1)
    return f"{head[0] if len(head) > 1 else ''} [{len(text)} characters in all]"


class _Budget:
    def __init__(self) -> None:
        self._left = _MOST_RESULT_BYTES

    def plain(self, value: Any) -> Any:
        """As JSON types, and cut off where the budget ends."""
        self._left -= 8
        if isinstance(value, str):
            text = clipped(str(value))
            self._left -= len(text)
            return text
        if value is None or isinstance(value, int | float):
            return value
        if isinstance(value, Mapping):
            keys = [*(key for key in _TELLING_KEYS if key in value), *value]
            return {
                self.plain(str(key)): self.plain(value[key]) for key in self._affordable(dict.fromkeys(keys))
            }
        if isinstance(value, list | tuple | set):
            return [self.plain(item) for item in self._affordable(value)]
        return self.plain(value.isoformat() if hasattr(value, "isoformat") else str(value))

    def _affordable(self, items: Iterable[Any]) -> Iterable[Any]:
        for item in items:
            if self._left <= 0:
                return
            yield item


class EventStream:
    def __init__(self) -> None:
        self.all_results = False
        self.stats: Any = None
        # Of the latest attempt on each host.
        self.progress: dict[str, Progress] = {}
        self._callback = callback_loader.get("awx_display", class_only=True)
        self._context = sys.modules[self._callback.__module__].event_context
        self._hiding = False
        self._rescued = 0
        self._output_left = _MOST_OUTPUT_BYTES

    def emit(self, event: str, data: dict[str, Any]) -> None:
        with self._context.display_lock:
            self._context.dump(sys.stdout, {"uuid": str(uuid.uuid4()), "event": event, "event_data": data})
            self._context.dump_end(sys.stdout)

    def install(self) -> None:
        @around(type(self._context), "dump_begin")
        def send_inline(_: Any, context: Any, stream: Any) -> None:
            """Upstream's callback would pass the event through a file."""
            context.dump(stream, context.get_begin_dict(), max_width=4096)

        @around(self._callback, "capture_event_data")
        def shape(original: Any, callback: Any, event: str, **data: Any) -> Any:
            return original(callback, event, **self._shaped(event, data))

        @around(self._callback, "v2_runner_on_ok")
        def leave_out_the_result(original: Any, callback: Any, result: Any) -> None:
            """Converting and printing it costs as much as the rest of the task, and it may hold secrets."""
            task, field = (result.task, "result") if SINCE_2_19 else (result._task, "_result")
            if not self.all_results and task.action.rpartition(".")[2] not in _RESULTS_NEEDED:
                vars(result)[field] = {"changed": result.is_changed()}
            original(callback, result)

        @around(self._callback, "_dump_results")
        def dump_less(original: Any, callback: Any, result: Any, *args: Any, **kwargs: Any) -> Any:
            return original(callback, _Budget().plain(result), *args, **kwargs)

        @around(Display, "display")
        def bound(original: Any, display: Any, msg: Any, *args: Any, **kwargs: Any) -> Any:
            # An escape character in a message could pass for the start of an event.
            text = _HIDDEN if self._hiding else clipped(str(msg)).replace("\x1b", "")
            self._output_left -= len(text)
            if self._output_left < 0:  # ansible-runner holds all of a run's output in memory
                text = clipped(text, 200)
            return original(display, text, *args, **kwargs)

    def _shaped(self, event: str, data: dict[str, Any]) -> dict[str, Any]:
        task, result = data.pop("task", None), data.pop("res", None)
        # Ansible censors the result of such a task, but not its errors and warnings.
        if event != "playbook_on_notify":
            censored = isinstance(result, Mapping) and "censored" in result
            self._hiding = event.startswith("runner_") and (censored or bool(getattr(task, "no_log", False)))
        shaped: dict[str, Any] = _Budget().plain(data) if "uuid" not in data else data
        if task is not None:
            shaped["task"] = task
        failed = event in ("runner_on_failed", "runner_on_unreachable")
        action = str(getattr(task, "action", "")).rpartition(".")[2]
        if self._hiding:
            shaped["no_log"] = True
            shaped.pop("diff", None)
        elif result is not None and (
            "failed" in event or failed or self.all_results or action in _RESULTS_NEEDED
        ):
            shaped["res"] = _Budget().plain(result)
            if action == "debug":
                shaped["arguments"] = _Budget().plain(task.args)
        if result is not None:
            shaped["changed"] = bool(result.get("changed"))
        if failed:
            rescued, self._rescued = self._rescued, sum(self.stats.rescued.values()) if self.stats else 0
            shaped |= {"rescued": self._rescued > rescued, "ended_at": time.time()}
            shaped["ignore_errors"] = data.get("ignore_errors", getattr(task, "ignore_unreachable", False))
            if progress := self.progress.get(data["host"]):
                shaped |= {"exit_code": progress.exit_code, "http_status": progress.http_status}
        return shaped
