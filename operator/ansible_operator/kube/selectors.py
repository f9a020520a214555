"""Label selectors."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

Expression = tuple[str, str, frozenset[str]]  # key, operator, values
_KEY, _VALUE = r"[\w./-]+", r"[\w.-]*"
_EQUALITY = re.compile(rf"\s*({_KEY})\s*==?\s*({_VALUE})\s*", re.ASCII)


@dataclass(frozen=True)
class Selector:
    expressions: frozenset[Expression] = frozenset()

    @classmethod
    def of(cls, labels: Mapping[str, str], expressions: Iterable[Expression] = ()) -> Self:
        equalities = ((key, "In", frozenset([value])) for key, value in labels.items())
        return cls(frozenset((*equalities, *expressions)))

    @classmethod
    def parse_equalities(cls, text: str) -> Self | None:
        """None for any selector but `a=b,c=d`."""
        matches = [_EQUALITY.fullmatch(part) for part in text.split(",")] if text.strip() else []
        if not all(matches):
            return None
        return cls(frozenset((match[1], "In", frozenset([match[2]])) for match in matches if match))

    def matches(self, labels: Mapping[str, str]) -> bool:
        return all(_holds(expression, labels) for expression in self.expressions)

    def __str__(self) -> str:
        return ",".join(sorted(map(_spelled, self.expressions)))


def is_label(key: object, value: object) -> bool:
    """Whether the pair can stand in a selector without changing its meaning."""
    return isinstance(value, str) and all(
        re.fullmatch(pattern, str(text), re.ASCII) for pattern, text in ((_KEY, key), (_VALUE, value))
    )


def _holds(expression: Expression, labels: Mapping[str, str]) -> bool:
    key, operator, values = expression
    found = labels.get(key) in values if operator in ("In", "NotIn") else key in labels
    return found == (operator in ("In", "Exists"))


def _spelled(expression: Expression) -> str:
    key, operator, values = expression
    if operator in ("Exists", "DoesNotExist"):
        return key if operator == "Exists" else f"!{key}"
    if operator == "In" and len(values) == 1:
        return f"{key}={min(values)}"
    return f"{key} {operator.lower()} ({','.join(sorted(values))})"
