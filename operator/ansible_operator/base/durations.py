"""Times and durations as Go writes them: RFC 3339, and `90s`, `1h30m`, `1.5h`, `250ms`, `0`."""

from contextlib import suppress
from datetime import UTC, datetime

import durationpy

_LONGEST = 2**63 / 1e9  # Go counts nanoseconds in 64 bits


def timestamp(precision: str = "seconds") -> str:
    return datetime.now(UTC).isoformat(timespec=precision).replace("+00:00", "Z")


def parse_duration(text: str) -> float:
    with suppress(durationpy.DurationError):
        seconds = float(durationpy.from_str(text).total_seconds())
        # Go has no unit above the hour, and the slip `5mm` would be five months.
        if 0 <= seconds <= _LONGEST and not any(unit in text for unit in ("d", "w", "mm", "y")):
            return seconds
    raise ValueError(f"{text[:50]!r} is not a duration; write one such as 90s, 10m, 1h30m or 0")


def format_duration(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    hours, minutes = divmod(minutes, 60)
    parts = [(hours, "h"), (minutes, "m"), (milliseconds / 1000, "s")]
    return "".join(f"{number:.10g}{unit}" for number, unit in parts if number) or "0s"
