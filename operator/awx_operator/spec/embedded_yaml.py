"""Fields that hold YAML inside a string.

Each is parsed alone. A scalar stays the text that the user wrote (`yes`, `1.10`, `007`), except
under the few keys that Kubernetes types otherwise.
"""

from typing import Annotated, Any

import yaml
from pydantic import BeforeValidator, WithJsonSchema
from yaml.constructor import SafeConstructor

from awx_operator.core.objects import Object

MAX_CHARACTERS = 256 * 1024
MAX_VALUES = 10_000
MAX_DEPTH = 32

# Every key that is not a string in an EnvVar, Volume, VolumeMount, Toleration or spread constraint.
INTEGER_KEYS = frozenset(
    {"defaultMode", "mode", "expirationSeconds", "maxExpirationSeconds", "lun", "partition"}
    | {"defaultUser", "user", "tolerationSeconds", "maxSkew", "minDomains"}
)
BOOLEAN_KEYS = frozenset({"readOnly", "optional", "chapAuthDiscovery", "chapAuthSession", "sslEnabled"})
# Under these the keys are the user's own, and every value is a string.
TEXT_MAP_KEYS = frozenset(
    {"annotations", "labels", "matchLabels", "options", "userAnnotations", "volumeAttributes"}
)

# Unlike those of the loader in Python, its errors quote nothing of the text, which may hold a password.
_Loader = yaml.CSafeLoader
_NULL = "tag:yaml.org,2002:null"


def text_map(text: str) -> dict[str, str]:
    node = _compose(text)
    return {} if node is None else _text_map(node)


def object_list(text: str, required: tuple[str, ...] = ()) -> list[Object]:
    node = _compose(text)
    if node is None:
        return []
    if not isinstance(node, yaml.SequenceNode):
        raise _error(node, "expected a list, with a `- ` before each item")
    items = []
    for item in node.value:
        if item.tag == _NULL:
            continue
        items.append(_object(item))
        for key in required:
            if not isinstance(items[-1].get(key), str):
                raise _error(item, f"this item needs a `{key}`")
    return items


def _error(where: yaml.Node | yaml.Event, problem: str) -> ValueError:
    line = where.start_mark.line + 1 if where.start_mark else 1
    return ValueError(f"line {line}: {problem}")


def _compose(text: str) -> yaml.Node | None:
    if not isinstance(text, str):
        raise ValueError("expected YAML inside a string; put a `|` after the field's name")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"longer than the limit of {MAX_CHARACTERS} characters")
    try:
        check_expanded_size(text)
        node: yaml.Node | None = yaml.compose(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        last_line = len(text.splitlines())
        raise ValueError(f"line {min(line, last_line)}: not valid YAML: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise ValueError(f"line {line}: not valid YAML: {error.reason}") from None
    return None if node is None or node.tag == _NULL else node


def check_expanded_size(text: str, most_characters: int = MAX_CHARACTERS) -> None:
    """Measures the document with its aliases written out, without building it."""
    values = characters = 0
    anchors: dict[str | None, tuple[int, int, int]] = {}
    open_collections: list[tuple[str | None, int, int]] = []
    deepest = [0]  # the greatest depth reached inside each open collection
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            anchors.pop(event.anchor, None)
            open_collections.append((event.anchor, values, characters))
            deepest.append(len(open_collections))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before = open_collections.pop()
            reached = deepest.pop()
            deepest[-1] = max(deepest[-1], reached)
            height = reached - len(open_collections)
            anchors[anchor] = values - values_before, characters - characters_before, height
        elif isinstance(event, yaml.ScalarEvent):
            if not event.value and not event.style and (event.anchor or (event.tag or _NULL) != _NULL):
                raise _error(event, "a word that begins with `&` or `!` is read as nothing; quote it")
            anchors[event.anchor] = 1, len(event.value), 0
            values, characters = values + 1, characters + len(event.value)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise _error(event, "what follows `*` names no finished anchor; quote it if it is text")
            more_values, more_characters, height = anchors[event.anchor]
            values, characters = values + more_values, characters + more_characters
            deepest[-1] = max(deepest[-1], len(open_collections) + height)
        if values > MAX_VALUES or characters > most_characters:
            raise _error(
                event, f"expands beyond the limit of {MAX_VALUES} values or {most_characters} characters"
            )
        if deepest[-1] > MAX_DEPTH:
            raise _error(event, f"nested beyond the limit of {MAX_DEPTH} levels")


def _entries(node: yaml.Node) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        raise _error(node, "expected `key: value` pairs")
    try:
        SafeConstructor().flatten_mapping(node)
    except yaml.YAMLError:
        raise _error(node, "`<<` can merge only mappings") from None
    return {_text(key): value for key, value in node.value}


def _text(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise _error(node, "expected text; quote a value that begins with `{` or `[`")
    return "" if node.tag == _NULL else str(node.value)


def _text_map(node: yaml.Node) -> dict[str, str]:
    return {key: _text(value) for key, value in _entries(node).items()}


def _object(node: yaml.Node) -> Object:
    entries = {key: value for key, value in _entries(node).items() if value.tag != _NULL}
    # `user` is a file's numeric owner, but a login name in Ceph and Quobyte volumes.
    login = (
        {"user": _text(entries.pop("user"))}
        if "user" in entries and entries.keys() & {"monitors", "registry"}
        else {}
    )
    return {key: _value(key, value) for key, value in entries.items()} | login


def _value(key: str, node: yaml.Node) -> Any:
    if key in TEXT_MAP_KEYS:
        return _text_map(node)
    if key in ("name", "value"):
        return _text(node)
    if isinstance(node, yaml.MappingNode):
        return _object(node)
    if isinstance(node, yaml.SequenceNode):
        return [_value(key, item) for item in node.value]
    assert isinstance(node, yaml.ScalarNode)
    try:
        if key in INTEGER_KEYS:
            return SafeConstructor().construct_yaml_int(node)
        if key in BOOLEAN_KEYS:
            return SafeConstructor().construct_yaml_bool(node)
    except (ValueError, LookupError):
        wanted = "a whole number" if key in INTEGER_KEYS else "true or false"
        raise _error(node, f"`{key}` must be {wanted}") from None
    return _text(node)


_AS_MAP = WithJsonSchema({"type": "string", "contentMediaType": "YAML mapping"})
_AS_LIST = WithJsonSchema({"type": "string", "contentMediaType": "YAML list"})

YamlMap = Annotated[dict[str, str], BeforeValidator(text_map), _AS_MAP]
YamlList = Annotated[list[Object], BeforeValidator(lambda text: object_list(text)), _AS_LIST]
YamlNamedList = Annotated[list[Object], BeforeValidator(lambda text: object_list(text, ("name",))), _AS_LIST]
YamlMounts = Annotated[
    list[Object], BeforeValidator(lambda text: object_list(text, ("name", "mountPath"))), _AS_LIST
]
