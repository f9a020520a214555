"""Bounds the depth of objects. The API server takes 10,000 levels, and Python's stack under a thousand."""

import json
import re
from array import array
from itertools import accumulate
from typing import Any

MOST_LEVELS = 100
# So an object that was cut is still seen to be too deep, in whatever list or event it came.
_LEVELS_KEPT = MOST_LEVELS + 10
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NEITHER_BRACKET_NOR_QUOTE = bytes(set(range(256)) - set(b'[]{}"'))
_STRING_OR_BRACKET = re.compile(rb'"(?:[^"\\]++|\\.)*+"|([\[{])|([\]}])')


def decode(text: bytes | bytearray) -> Any:
    """As `json.loads`, but a list or mapping that lies well beyond the limit is left empty."""
    return json.loads(_cut(text) if depth(text) > _LEVELS_KEPT else text)


def depth(text: bytes | bytearray) -> int:
    """Of JSON text. Every answer passes here, so no step is a loop in Python."""
    marks = text.replace(b"\\\\", b"").replace(b'\\"', b"").translate(_STEPS, _NEITHER_BRACKET_NOR_QUOTE)
    outside_strings = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
    return max(accumulate(array("b", outside_strings)), default=0)


def too_deep(obj: dict[str, Any]) -> str | None:
    """If the object is beyond the limit, a sentence that names the field."""
    level: list[tuple[tuple[Any, ...], Any]] = [((), obj)]
    for _ in range(MOST_LEVELS):
        level = [
            (place if len(place) == 2 or isinstance(value, list) else (*place, key), item)
            for place, value in level
            for key, item in (value.items() if isinstance(value, dict) else enumerate(value))
            # The server's own record mirrors the object, a few levels further down.
            if isinstance(item, dict | list) and (place, key) != (("metadata",), "managedFields")
        ]
        if not level:
            return None
    return f"{'.'.join(level[0][0])}: is nested beyond the limit of {MOST_LEVELS} levels; flatten it"


def _cut(text: bytes | bytearray) -> bytearray:
    kept, start, level = bytearray(), 0, 0
    for token in _STRING_OR_BRACKET.finditer(text):
        if token[1] and (level := level + 1) == _LEVELS_KEPT:
            kept += text[start : token.end()]
        elif token[2] and (level := level - 1) == _LEVELS_KEPT - 1:
            start = token.start()
    return kept + text[start:] if level < _LEVELS_KEPT else kept
