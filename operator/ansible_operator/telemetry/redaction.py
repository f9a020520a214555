"""Keeps the values of Secrets that a run has touched out of what it reports."""

import base64
import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, quote_plus

from ansible_operator.base.texts import each_text

MASK = "[redacted]"
# These keys say where and how to connect. Hiding them would make errors unreadable.
_PUBLIC_KEYS = re.compile(
    r"host|port|database|username|type|sslmode|ssl_verify|target_session_attrs|namespace|.*\.crt"
)
_SHORTEST = 4
_SHORTEST_INSIDE_A_WORD = 8
_SHORTEST_LINE = 32


class Redactor:
    def __init__(self) -> None:
        self._values: set[str] = set()
        self._longest_first: list[str] = []

    def learn(self, value: str) -> None:
        lines = (line.strip() for line in value.splitlines())
        texts = {value, value.strip(), *(line for line in lines if len(line) >= _SHORTEST_LINE)}
        for text in texts:
            if len(text) >= _SHORTEST:
                as_json = (json.dumps(text, ensure_ascii=escaped)[1:-1] for escaped in (True, False))
                raw = text.encode(errors="replace")
                in_urls = quote(raw), quote(raw, safe=""), quote_plus(raw)
                self._values.update((text, repr(text)[1:-1], *as_json, *in_urls))

    def learn_secret(self, secret: Mapping[str, Any]) -> None:
        for key, value in _items(secret.get("stringData")):
            self._learn_entry(key, value, base64.b64encode(value.encode(errors="replace")).decode())
        for key, encoded in _items(secret.get("data")):
            try:
                self._learn_entry(key, base64.b64decode(encoded).decode(errors="replace"), encoded)
            except ValueError:
                self._learn_entry(key, encoded, encoded)

    def text(self, text: str) -> str:
        if len(self._longest_first) != len(self._values):
            self._longest_first = sorted(self._values, key=len, reverse=True)
        for value in self._longest_first:
            if value in text:
                if len(value) >= _SHORTEST_INSIDE_A_WORD:
                    text = text.replace(value, MASK)
                else:
                    text = re.sub(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", MASK, text)
        return text

    def data(self, value: Any) -> Any:
        return each_text(value, self.text)

    def _learn_entry(self, key: str, value: str, encoded: str) -> None:
        if not _PUBLIC_KEYS.fullmatch(key):
            self.learn(value)
            self.learn(encoded)


def _items(data: Any) -> list[tuple[str, str]]:
    return [(str(key), str(value)) for key, value in data.items()] if isinstance(data, dict) else []
