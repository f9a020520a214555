"""A value against a CRD's schema: what the API server would refuse, or drop without a word."""

import difflib
from collections.abc import Collection, Iterator
from typing import Any

from awx_operator.core.objects import Object
from awx_operator.spec.parse import Place

TEXT: Object = {"type": "string"}
TEXT_MAP: Object = {"type": "object", "additionalProperties": TEXT}
_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "boolean": ((bool,), "true or false"),
    "integer": ((int,), "a whole number"),
    "number": ((int, float), "a number"),
    "string": ((str,), "text"),
    "array": ((list,), "a list"),
    "object": ((dict,), "a mapping"),
    "int-or-string": ((int, str), "a whole number or text"),
}


def suggestion(word: str, known: Collection[str]) -> str:
    plain = {name.lower().replace("_", ""): name for name in known}
    similar = difflib.get_close_matches(word.lower().replace("_", "").replace("-", ""), plain, 1, 0.7)
    return f"; did you mean {plain[similar[0]]}?" if similar else ""


def mismatches(value: Any, schema: Object, place: Place) -> Iterator[tuple[Place, str]]:
    if (value is None and isinstance(place[-1], str)) or (value == "" and schema.get("allowEmpty")):
        return  # the same as leaving the field out
    wanted = "int-or-string" if schema.get("x-kubernetes-int-or-string") else schema.get("type")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if wanted and type(value) not in _TYPES[wanted][0]:
        yield place, f"must be {_TYPES[wanted][1]}, not {_described(value)}{_cure(value, wanted, schema)}"
    elif "enum" in schema and value not in schema["enum"]:
        choices = {str(choice).lower(): str(choice) for choice in reversed(schema["enum"])}
        listed = sorted(choices.values())
        yield place, f"{str(value)[:80]!r} is not one of {', '.join(listed)}{suggestion(str(value), listed)}"
    elif isinstance(value, list) and "items" in schema:
        for index, item in enumerate(value):
            yield from mismatches(item, schema["items"], (*place, index))
    elif isinstance(value, dict):
        for name, item in value.items():
            if inner := schema.get("properties", {}).get(name) or schema.get("additionalProperties"):
                yield from mismatches(item, inner, (*place, name))
            elif "properties" in schema:
                yield (*place, name), f"unknown field{suggestion(name, schema['properties'])}"


def _described(value: Any) -> str:
    return next((words for types, words in _TYPES.values() if type(value) in types), "nothing")


def _cure(value: Any, wanted: str, schema: Object) -> str:
    if "contentMediaType" in schema:
        return "; put a `|` after the field's name"
    if wanted in ("string", "int-or-string") and isinstance(value, bool | int | float):
        return "; put it in quotes"
    quoted = isinstance(value, str) and (value.isdecimal() or value.lower() in ("true", "false"))
    return "; remove the quotes" if quoted and wanted in ("boolean", "integer") else ""
