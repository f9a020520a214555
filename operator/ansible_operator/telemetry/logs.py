"""Log lines on standard error, as JSON with the Go runtime's field names or as text for people."""

import json
import logging
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any

import structlog
from structlog.typing import EventDict, FilteringBoundLogger

from ansible_operator.base.durations import timestamp

Logger = FilteringBoundLogger

TASK_START, TASK_END = "[playbook task start]", "[playbook task end]"
TASK_DEBUG, TASK_FAILED = "[playbook debug]", "[playbook task failed]"

_TIME_ENCODINGS: dict[str, Callable[[], Any]] = {
    "epoch": time.time,
    "millis": lambda: time.time() * 1000,
    "nano": time.time_ns,
    "iso8601": lambda: timestamp("milliseconds"),
    "rfc3339": lambda: timestamp("seconds"),
    "rfc3339nano": lambda: timestamp("microseconds"),
}
_COLOURS = {"debug": "2", "info": "32", "warn": "33", "error": "31"}
_HIDDEN_FROM_PEOPLE = ("logger", "gvk", "job", "event_type", "EventData.TaskArgs")


def get_logger(name: str) -> Logger:
    logger: Logger = structlog.get_logger(_logger=name)
    return logger


def configure(*, level: str, console: bool, time_encoding: str, stack_traces: bool) -> None:
    now = _TIME_ENCODINGS[time_encoding]

    def shape(_: Any, method: str, fields: EventDict) -> EventDict:
        if fields.pop("exc_info", None) and (error := sys.exception()):
            fields.setdefault("error", f"{type(error).__name__}: {error}")
            if stack_traces:
                fields["stacktrace"] = "".join(traceback.format_tb(error.__traceback__))
        line = {
            "level": {"warning": "warn", "exception": "error"}.get(method, method),
            "ts": now(),
            "logger": fields.pop("_logger", ""),
            "msg": fields.pop("event", ""),
        }
        return line | {name: value for name, value in fields.items() if value is not None}

    structlog.configure(
        processors=[shape, _as_text if console else structlog.processors.JSONRenderer(separators=(",", ":"))],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(handlers=[_Libraries()], level=logging.WARNING, force=True)
    logging.captureWarnings(True)


class _Libraries(logging.Handler):
    """Keeps what libraries log in the same format."""

    def emit(self, record: logging.LogRecord) -> None:
        error = repr(record.exc_info[1]) if record.exc_info else None
        get_logger(record.name).log(min(record.levelno, logging.ERROR), record.getMessage(), error=error)


def _as_text(_: Any, __: str, fields: EventDict) -> str:
    level, message = fields.pop("level"), fields.pop("msg")
    del fields["ts"]
    if message == TASK_START:
        message = f"> {fields.pop('EventData.Name')}"
    elif message == TASK_END:
        message = f"  {fields.pop('result')} in {fields.pop('duration'):.2f}s: {fields.pop('EventData.Task')}"
    resource = "/".join(filter(None, (fields.pop("namespace", ""), fields.pop("name", ""))))
    blocks = [str(fields.pop(name)) for name in ("output", "where", "stacktrace") if name in fields]
    rest = [
        f"{name.removeprefix('EventData.')}={_shown(value)}"
        for name, value in fields.items()
        if name not in _HIDDEN_FROM_PEOPLE
    ]
    label = f"{level.upper():5}"
    if sys.stderr.isatty():
        label = f"\x1b[{_COLOURS[level]}m{label}\x1b[0m"
    head = " ".join(filter(None, [time.strftime("%H:%M:%S"), label, resource, message, *rest]))
    return "\n    ".join([head, *(line for block in blocks for line in block.splitlines())])


def _shown(value: Any) -> str:
    bare = isinstance(value, str) and value.isprintable() and value and " " not in value
    return value if bare else json.dumps(value, ensure_ascii=False, default=str)
