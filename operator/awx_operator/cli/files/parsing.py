"""From a file's bytes to values that remember their lines. YAML is read as kubectl reads it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml
from yaml.constructor import SafeConstructor

from awx_operator.cli.files import helm
from awx_operator.cli.files.problems import Unreadable
from awx_operator.spec.parse import Place

_MOST_VALUES = 500_000
_MOST_DEPTH = 100
_TAG = "tag:yaml.org,2002:"
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[{}\[\]]|[^\s{}\[\],:"]+')
_SLIPS = {
    r"^ *\t(?!\s*[\"{}\]])": "indent with spaces, not tabs",
    r"^```": "remove this Markdown fence",
    r"^\s*//": "`//` starts no comment; remove the line",
    r"[:-]\xa0|^ *\xa0": "replace the no-break space with a plain one",
}
# Unlike those of the loader in Python, its problems quote nothing of the file.
_Loader = yaml.CSafeLoader


@dataclass
class Parsed:
    value: Any = None
    lines: dict[Place, int] = field(default_factory=dict)
    # Texts written after a `|`, whose own lines are lines of the file.
    blocks: set[Place] = field(default_factory=set)
    repeated: list[Place] = field(default_factory=list)


def parse(content: bytes) -> Iterator[Parsed]:
    """Each document in turn. Raises Unreadable."""
    text = _decoded(content)
    try:
        yield from _parsed(text)
    except Unreadable:
        if line := helm.first_action(text):
            raise Unreadable(line, helm.UNRENDERED) from None
        raise


def _parsed(text: str) -> Iterator[Parsed]:
    try:
        for node in _nodes(text):
            parsed = Parsed(lines={(): _line(node)})
            parsed.value = _Builder(parsed).value(node, ())
            yield parsed
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the file, passwords and all.
        line = min(error.problem_mark.line + 1 if error.problem_mark else 1, len(text.splitlines()))
        raise _explained(text, line, str(error.problem)) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise Unreadable(line, f"not valid YAML or JSON: {error.reason}") from None


def _explained(text: str, line: int, problem: str) -> Unreadable:
    """The parser may notice a slip only on the line after it."""
    for number, words in list(enumerate(text.split("\n"), 1))[max(line - 2, 0) : line]:
        for pattern, cure in _SLIPS.items():
            if re.search(pattern, words):
                return Unreadable(number, f"not valid YAML or JSON: {cure}")
    return Unreadable(line, f"not valid YAML or JSON: {problem}")


def _decoded(content: bytes) -> str:
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise Unreadable(line, f"not {error.encoding.upper()} text; save the file as UTF-8") from None
    # Files that were joined with `cat` have a byte-order mark each.
    return re.sub(r"(?m)^\ufeff+", "", re.sub(r"\r+\n|\r", "\n", text))


def _nodes(text: str) -> Iterator[yaml.Node]:
    if _is_json(text):
        yield from _json_nodes(text)
        return
    depth = 0
    for event in yaml.parse(text, _Loader):  # the composer recurses in C, where too deep is a crash
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _MOST_DEPTH:
            raise Unreadable(_line(event), f"nested beyond {_MOST_DEPTH} levels")
    yield from yaml.compose_all(text, _Loader)


def _is_json(text: str) -> bool:
    """One object or array, or several in a row, as `jq` prints them."""
    rest = text.strip()
    try:
        while rest.startswith(("{", "[")):
            rest = rest[json.JSONDecoder().raw_decode(rest)[1] :].lstrip()
    except (ValueError, RecursionError):
        return False
    return not rest


def _json_nodes(text: str) -> Iterator[yaml.Node]:
    """YAML's parser refuses some JSON, and JSON's own tells no lines."""
    opened: list[tuple[yaml.Mark, list[yaml.Node]]] = []
    for number, line in enumerate(text.split("\n")):
        mark = yaml.Mark("", 0, number, 0, None, 0)
        for token in _JSON_TOKEN.findall(line):
            node: yaml.Node
            if token in "{[":
                opened.append((mark, []))
                continue
            if token == "}":
                start, items = opened.pop()
                node = yaml.MappingNode(f"{_TAG}map", list(zip(items[::2], items[1::2], strict=True)), start)
            elif token == "]":
                start, items = opened.pop()
                node = yaml.SequenceNode(f"{_TAG}seq", items, start)
            else:
                node = yaml.ScalarNode("json", json.loads(token), mark)
            if opened:
                opened[-1][1].append(node)
            else:
                yield node


def _line(node: yaml.Node | yaml.Event) -> int:
    return node.start_mark.line + 1 if node.start_mark else 1


class _Builder:
    def __init__(self, parsed: Parsed) -> None:
        self._parsed, self._count = parsed, 0

    def value(self, node: yaml.Node, place: Place) -> Any:
        self._spend(node, len(place))
        if isinstance(node, yaml.MappingNode):
            entries = self._entries(node, place, len(place)).items()
            return {name: self._member(key, item, (*place, name)) for name, (key, item) in entries}
        if isinstance(node, yaml.SequenceNode):
            return [self._member(item, item, (*place, index)) for index, item in enumerate(node.value)]
        assert isinstance(node, yaml.ScalarNode)
        if node.style == "|":
            self._parsed.blocks.add(place)
        return _scalar(node)

    def _member(self, start: yaml.Node, node: yaml.Node, place: Place) -> Any:
        self._parsed.lines[place] = _line(start)
        return self.value(node, place)

    def _entries(self, node: yaml.Node, place: Place, depth: int) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        self._spend(node, depth)
        if not isinstance(node, yaml.MappingNode):
            raise Unreadable(_line(node), "`<<` can merge only mappings")
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, item in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise Unreadable(_line(key), "a key must be text; quote a value that begins with `{{`")
            if key.tag == f"{_TAG}merge":
                for source in item.value if isinstance(item, yaml.SequenceNode) else [item]:
                    merged = self._entries(source, place, depth + 1) | merged
            else:
                if key.value in own:
                    self._parsed.repeated.append((*place, key.value))
                own[key.value] = key, item
        return merged | own

    def _spend(self, node: yaml.Node, depth: int) -> None:
        self._count += 1
        if self._count > _MOST_VALUES or depth > _MOST_DEPTH:
            raise Unreadable(_line(node), f"expands beyond {_MOST_VALUES} values or {_MOST_DEPTH} levels")


def _scalar(node: yaml.ScalarNode) -> Any:
    """Dates and times such as `12:30` stay text."""
    kind = node.tag.removeprefix(_TAG)
    if kind not in ("null", "bool", "int", "float") or ":" in node.value:
        return node.value
    try:
        return SafeConstructor().construct_object(node)
    except (ValueError, LookupError):
        return node.value
