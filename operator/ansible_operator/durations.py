"""Times and durations as Go writes them: RFC 3339, and `90s`, `1h30m`, `1.5h`, `250ms`, `0`."""

import re
from datetime import UTC, datetime

_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1.0, "m": 60.0, "h": 3600.0}
_PART = re.compile(rf"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)({'|'.join(_SECONDS)})")
_WHOLE = re.compile(rf"\+?(?:0|(?:{_PART.pattern})+)")
_LONGEST = 2**63 / 1e9  # Go counts nanoseconds in 64 bits


def timestamp(precision: str = "seconds") -> str:
    return datetime.now(UTC).isoformat(timespec=precision).replace("+00:00", "Z")


def parse_duration(text: str) -> float:
    if _WHOLE.fullmatch(text):
        seconds = sum((float(number) * _SECONDS[unit] for number, unit in _PART.findall(text)), 0.0)
        if seconds <= _LONGEST:
            return seconds
    raise ValueError(f"{text[:50]!r} is not a duration; write one such as 90s, 10m, 1h30m or 0")


def format_duration(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    hours, minutes = divmod(minutes, 60)
    parts = [(hours, "h"), (minutes, "m"), (milliseconds / 1000, "s")]
    return "".join(f"{number:.10g}{unit}" for number, unit in parts if number) or "0s"
