"""Label selectors."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

Expression = tuple[str, str, frozenset[str]]  # key, operator, values
_KEY, _VALUE = r"[\w./-]+", r"[\w.-]*"
_EQUALITY = re.compile(rf"\s*({_KEY})\s*==?\s*({_VALUE})\s*", re.ASCII)
_EXISTENCE = re.compile(rf"\s*(!?)\s*({_KEY})\s*", re.ASCII)
_INEQUALITY = re.compile(rf"\s*({_KEY})\s*!=\s*({_VALUE})\s*", re.ASCII)
_MEMBERSHIP = re.compile(rf"\s*({_KEY})\s+(in|notin)\s*\(([^()]*)\)\s*", re.ASCII)
_COMMA_BETWEEN_REQUIREMENTS = re.compile(r",(?![^()]*\))")
_NAME = r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?"
_VALID_KEY = re.compile(rf"([a-z0-9]([a-z0-9.-]{{0,251}}[a-z0-9])?/)?{_NAME}", re.ASCII)
_VALID_VALUE = re.compile(f"({_NAME})?", re.ASCII)


@dataclass(frozen=True)
class Selector:
    expressions: frozenset[Expression] = frozenset()

    @classmethod
    def of(cls, labels: Mapping[str, str], expressions: Iterable[Expression] = ()) -> Self:
        equalities = ((key, "In", frozenset([value])) for key, value in labels.items())
        return cls(frozenset((*equalities, *expressions)))

    @classmethod
    def parse(cls, text: str) -> Self:
        """As `kubectl --selector` takes it, less `<` and `>`."""
        parts = _COMMA_BETWEEN_REQUIREMENTS.split(text) if text.strip() else []
        return cls(frozenset(_checked(_expression(part)) for part in parts))

    @classmethod
    def parse_equalities(cls, text: str) -> Self | None:
        """None for any selector but `a=b,c=d`."""
        matches = [_EQUALITY.fullmatch(part) for part in text.split(",")] if text.strip() else []
        if not all(matches):
            return None
        return cls(frozenset((match[1], "In", frozenset([match[2]])) for match in matches if match))

    @property
    def equalities(self) -> tuple[tuple[str, str], ...]:
        """The labels that every match has."""
        pairs = ((key, values) for key, operator, values in self.expressions if operator == "In")
        return tuple(sorted((key, min(values)) for key, values in pairs if len(values) == 1))

    def __and__(self, other: "Selector") -> "Selector":
        return Selector(self.expressions | other.expressions)

    def matches(self, labels: Mapping[str, str]) -> bool:
        return all(_holds(expression, labels) for expression in self.expressions)

    def __str__(self) -> str:
        return ",".join(sorted(map(_spelled, self.expressions)))


def is_label(key: object, value: object) -> bool:
    """Whether the pair can stand in a selector without changing its meaning."""
    return isinstance(value, str) and all(
        re.fullmatch(pattern, str(text), re.ASCII) for pattern, text in ((_KEY, key), (_VALUE, value))
    )


def _expression(text: str) -> Expression:
    if match := _EXISTENCE.fullmatch(text):
        return match[2], "DoesNotExist" if match[1] else "Exists", frozenset()
    if match := _MEMBERSHIP.fullmatch(text):
        values = frozenset(value.strip() for value in match[3].split(","))
        return match[1], "In" if match[2] == "in" else "NotIn", values
    for pattern, operator in ((_EQUALITY, "In"), (_INEQUALITY, "NotIn")):
        if match := pattern.fullmatch(text):
            return match[1], operator, frozenset([match[2]])
    raise ValueError(f"{text.strip()!r} is none of a=b, a!=b, a in (b,c), a notin (b,c), a and !a")


def _checked(expression: Expression) -> Expression:
    """A selector for a label that cannot exist is a slip, and would match nothing without a word."""
    key, _, values = expression
    if not _VALID_KEY.fullmatch(key):
        raise ValueError(f"{key!r} cannot be the key of a label")
    for value in sorted(values):
        if not _VALID_VALUE.fullmatch(value):
            raise ValueError(f"{value!r} cannot be the value of a label")
    return expression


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
