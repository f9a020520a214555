"""How long a task says that it may wait. Its deadline is stretched by as much."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ansible_operator.base.durations import parse_duration

# What modules wait for when the task names no limit.
_DEFAULT_WAITS = {"wait_for": 300, "wait_for_connection": 600, "reboot": 600, "k8s_scale": 20}
_DEFAULT_WITH_WAIT = 300  # helm's; that of k8s is shorter


def seconds(value: Any) -> float:
    """0 for whatever is not a length of time: the module will refuse that itself."""
    with suppress(ValueError, TypeError, OverflowError):
        number = float(value)
        return number if 0 < number < math.inf else 0
    with suppress(ValueError):
        return parse_duration(str(value))
    return 0


def declared_wait(action: str, arguments: Mapping[str, Any]) -> float:
    """For one call of the module."""
    module = action.rpartition(".")[2]
    if module == "pause":
        return seconds(arguments.get("minutes")) * 60 + seconds(arguments.get("seconds"))
    options = arguments.get("delete_options")  # of k8s_drain
    sections = [arguments, options] if isinstance(options, Mapping) else [arguments]
    named = max(seconds(section.get(name)) for section in sections for name in ("wait_timeout", "timeout"))
    waits = any(str(arguments.get(name)).lower() in ("true", "yes", "on", "1") for name in ("wait", "atomic"))
    limit = named or _DEFAULT_WAITS.get(module, _DEFAULT_WITH_WAIT if waits else 0)
    return limit + (seconds(arguments.get("delay")) if module.startswith("wait_for") else 0)
