"""Changing the texts in JSON-like data."""

from collections.abc import Callable
from typing import Any


def each_text(value: Any, change: Callable[[str], Any]) -> Any:
    """A copy in which every string is changed, except for keys."""
    if isinstance(value, dict):
        return {key: each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
