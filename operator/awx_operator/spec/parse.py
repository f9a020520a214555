"""From a resource as the API server gives it to a checked model, with warnings."""

import difflib
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from awx_operator.core.findings import Finding, Stalled, warning
from awx_operator.core.objects import Object
from awx_operator.spec.base import Inert, Model
from awx_operator.spec.images import pair_problems

M = TypeVar("M", bound=Model)
# The keys and indexes that lead to a value.
Place = tuple[str | int, ...]

# Of one field. A backup holds the spec a few levels down, and must be readable as YAML.
MOST_LEVELS = 24
_REPORTED_ERRORS = 5
# Any other error is about a value in the wrong place, which may be a secret.
_ERRORS_THAT_SHOW_THE_VALUE = ("literal_error", "greater_than", "less_than")
_TEMPLATE_MARK = re.compile(r"\{%\s*(raw|endraw)\s*%\}|\{\{\s*([\w.]+)\s*\}\}|\{[{%]")


def dotted(place: Place) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")


class Mistake(NamedTuple):
    place: Place
    problem: str
    # The value, unless `problem` says all that may be said of it.
    given: str = ""

    def __str__(self) -> str:
        problem = f"{self.problem}, not {self.given}" if self.given else self.problem
        return f"{dotted(self.place)}: {problem}" if self.place else problem


class Mistakes(Stalled):
    """Its message is cut to fit a condition."""

    def __init__(self, mistakes: list[Mistake]) -> None:
        super().__init__("InvalidSpec", "; ".join(map(str, mistakes[:_REPORTED_ERRORS])))
        self.all = mistakes


def parse_spec(model: type[M], resource: Object) -> tuple[M, list[Finding]]:
    given = resource.get("spec") or {}
    if deep := [field for field, value in given.items() if _is_deeper(value, MOST_LEVELS)]:
        problem = f"is nested beyond the limit of {MOST_LEVELS} levels; flatten it"
        raise Mistakes([Mistake((field,), problem) for field in deep])
    variables = {
        "ansible_operator_meta.name": resource["metadata"]["name"],
        "ansible_operator_meta.namespace": resource["metadata"].get("namespace", "default"),
        "deployment_type": str(given.get("deployment_type") or "awx"),
    }
    values, warnings = {}, []
    for field, value in given.items():
        left_as_text: list[str] = []
        values[field] = _substitute(value, variables, left_as_text)
        if left_as_text:
            message = (
                f"{field}: `{left_as_text[0]}` is kept as text, since only {', '.join(variables)} are "
                "replaced"
            )
            warnings.append(warning("TemplateIgnored", message))
    try:
        spec = model.model_validate(values)
    except ValidationError as error:
        raise Mistakes([_mistake(details, model) for details in error.errors()]) from None
    if mistakes := list(_image_mistakes(spec, ())):
        raise Mistakes(mistakes)
    return spec, [*warnings, *_ignored_fields(spec, given)]


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return not levels or any(_is_deeper(item, levels - 1) for item in items)


def _image_mistakes(part: Model | Object, place: Place) -> Iterator[Mistake]:
    fields = dict(part)
    yield from (Mistake((*place, field), problem) for field, problem in pair_problems(fields))
    for name, value in fields.items():
        if isinstance(value, Model) or (name, place) == ("spec_overrides", ()):
            yield from _image_mistakes(value, (*place, name))


def _substitute(value: Any, variables: Mapping[str, str], left_as_text: list[str]) -> Any:
    """Upstream runs every value through Jinja. Only plain references and raw blocks carry over."""
    if isinstance(value, dict):
        return {key: _substitute(item, variables, left_as_text) for key, item in value.items()}
    if isinstance(value, list):
        return [_substitute(item, variables, left_as_text) for item in value]
    if not isinstance(value, str):
        return value
    raw = False

    def replace(mark: re.Match[str]) -> str:
        nonlocal raw
        if mark[1] == ("endraw" if raw else "raw"):
            raw = not raw
            return ""
        if not raw and mark[2] in variables:
            return variables[mark[2]]
        if not raw:
            left_as_text.append(mark[0][:2])
        return mark[0]

    return _TEMPLATE_MARK.sub(replace, value)


def _mistake(error: ErrorDetails, model: type[Model]) -> Mistake:
    if error["type"] == "missing":
        return Mistake(error["loc"], "is required")
    if error["type"] != "value_error":
        given = repr(error["input"])[:80] if error["type"].startswith(_ERRORS_THAT_SHOW_THE_VALUE) else ""
        return Mistake(error["loc"], error["msg"].removeprefix("Input "), given)
    problem = str(error["ctx"]["error"])
    # A rule that spans fields has no place, and so begins with the field to change.
    field, _, rest = problem.partition(": ")
    if not error["loc"] and field in model.model_fields:
        return Mistake((field,), rest)
    return Mistake(error["loc"], problem)


def _ignored_fields(spec: Model, given: Object) -> Iterator[Finding]:
    fields = type(spec).model_fields
    for name in given:
        if name not in fields:
            similar = difflib.get_close_matches(name, fields, n=1)
            hint = f"; did you mean {similar[0]}?" if similar else ""
            yield warning("FieldIgnored", f"{name} is not a known field{hint}")
        elif getattr(spec, name) != fields[name].default:
            for mark in fields[name].metadata:
                if isinstance(mark, Inert) and mark.warn:
                    yield warning("FieldIgnored", f"{name} has no effect: {mark.why}")
