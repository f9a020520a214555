"""A value against one of Kubernetes's types, as its Python client describes them."""

import ast
import difflib
import re
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

Trail = tuple[str | int, ...]
DIRECTIVE = "$patch"
_SCALARS: dict[str, tuple[tuple[type, ...], str]] = {
    "str": ((str,), "text; put it in quotes"),
    "int": ((int,), "a whole number"),
    "bool": ((bool,), "true or false"),
    "object": ((int, str), "a whole number or text"),
    "quantity": ((int, float, str), "a quantity such as 500m, 2 or 8Gi"),
}
# The client calls these text, and Kubernetes also takes a number.
_QUANTITIES = ("requests", "limits", "overhead", "sizeLimit", "divisor")


@cache
def _sources() -> dict[str, Path]:
    client = find_spec("kubernetes")
    assert client and client.origin
    folder = Path(client.origin).parent / "client/models"
    return {path.stem.replace("_", ""): path for path in folder.iterdir()}


@cache
def fields_of(model: str) -> dict[str, str]:
    """Each field's type. They are read from the source, since importing it would cost every task a second."""
    source = _sources()[model.lower()].read_text()
    types, names = (
        ast.literal_eval(re.findall(rf"^    {table}:.* = (\{{[^}}]*\}})", source, re.MULTILINE)[0])
        for table in ("openapi_types", "attribute_map")
    )
    return {
        names[key]: re.sub(r"str(?=\]?$)", "quantity", kind) if names[key] in _QUANTITIES else kind
        for key, kind in types.items()
    }


def misfits(value: Any, kind: str, place: Trail = ()) -> Iterator[tuple[Trail, str]]:
    """Of a patch, in which nothing is required and a null removes a field. No value is quoted."""
    if kind in _SCALARS or kind == "datetime":
        types, wanted = _SCALARS.get(kind, _SCALARS["str"])
        if type(value) not in types:
            yield place, f"must be {wanted}"
    elif kind.startswith("List["):
        if not isinstance(value, list):
            yield place, "must be a list"
        for index, item in enumerate(value if isinstance(value, list) else []):
            yield from misfits(item, kind[len("List[") : -1], (*place, index))
    elif not isinstance(value, dict):
        yield place, "must be a mapping"
    else:
        yield from _of_mapping(value, kind, place)


def _of_mapping(value: dict[Any, Any], kind: str, place: Trail) -> Iterator[tuple[Trail, str]]:
    is_free = kind.startswith("Dict[")
    known = dict.fromkeys(value, kind[len("Dict[str, ") : -1]) if is_free else fields_of(kind)
    for key, item in value.items():
        if key == DIRECTIVE:
            if item not in ("delete", "replace"):
                yield (*place, key), "must be `delete` or `replace`"
        elif key not in known:
            yield (*place, str(key)), f"is not a field that Kubernetes has here{hint(str(key), list(known))}"
        elif item is not None:
            yield from misfits(item, known[key], (*place, str(key)))


def hint(word: str, known: list[str]) -> str:
    spellings = {name.lower(): name for name in known}
    similar = difflib.get_close_matches(word.lower().replace("_", ""), spellings, 1, 0.7)
    return f"; did you mean {spellings[similar[0]]}?" if similar else ""
