"""The Kubernetes objects in files, folders, kustomizations and standard input."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, Literal

from awx_operator.cli.exits import CommandError
from awx_operator.cli.files import kustomize
from awx_operator.cli.files.kustomize import Kustomization
from awx_operator.cli.files.parsing import Parsed, parse
from awx_operator.cli.files.problems import Problem, Unreadable
from awx_operator.core.objects import Object
from awx_operator.spec.parse import Place, dotted

_SUFFIXES = (".yaml", ".yml", ".json")


@dataclass(frozen=True)
class Document:
    file: str
    object: Object
    source: Parsed = field(default_factory=Parsed)
    root: Place = ()  # inside a List
    # For what kustomize has built, the documents from which it may have come.
    origins: tuple["Document", ...] = ()

    def line(self, place: Place) -> int:
        """Of the value, or else of the nearest thing around it."""
        whole, lines = (*self.root, *place), self.source.lines
        return next((lines[whole[:end]] for end in range(len(whole), -1, -1) if whole[:end] in lines), 1)

    def problem(self, place: Place, message: str, severity: Literal["error", "warning"] = "error") -> Problem:
        origin = self._origin(place)
        return Problem(origin.file, origin.line(place), dotted(place), message, severity)

    def problem_inside(self, place: Place, line: int, message: str) -> Problem:
        """At a line of the YAML that a text holds."""
        problem, origin = self.problem(place, message), self._origin(place)
        if (*origin.root, *place) in origin.source.blocks:
            return replace(problem, line=problem.line + line)
        return replace(problem, message=f"its line {line}: {message}")

    @property
    def repeated(self) -> list[Place]:
        depth = len(self.root)
        return [place[depth:] for place in self.source.repeated if place[:depth] == self.root]

    def _origin(self, place: Place) -> "Document":
        """The file in which this very value is written, if there is just one."""
        value = _at(self.object, place)
        found = [one for one in self.origins if value is not None and _at(one.object, place) == value]
        return found[0] if len(found) == 1 else self


def _at(value: Any, place: Place) -> Any:
    try:
        return reduce(getitem, place, value)
    except (LookupError, TypeError):
        return None


def load(sources: Iterable[str | Kustomization]) -> tuple[list[Document], list[Problem]]:
    documents, problems = [], []
    for source in dict.fromkeys(sources):
        found, unread = _built(source) if isinstance(source, Kustomization) else _read(_contents(source))
        documents += found
        problems += unread
    return documents, problems


def _built(source: Kustomization) -> tuple[list[Document], list[Problem]]:
    documents, problems = _read([(f"<kustomize {source.folder}>", kustomize.build(source))])
    written = _read(_contents(source.folder))[0] if Path(source.folder).is_dir() else []

    def origins(built: Document) -> tuple[Document, ...]:
        keys = ("kind",), ("metadata", "name")
        return tuple(one for one in written if all(_at(one.object, k) == _at(built.object, k) for k in keys))

    return [replace(one, origins=origins(one)) for one in documents], problems


def _read(files: Iterable[tuple[str, bytes]]) -> tuple[list[Document], list[Problem]]:
    documents, problems = [], []
    for file, content in files:
        try:
            for parsed in parse(content):
                documents += list(_documents(file, parsed, parsed.value, ()))
        except Unreadable as error:
            problems.append(Problem(file, error.line, "", str(error)))
    return documents, problems


def _contents(name: str) -> Iterator[tuple[str, bytes]]:
    if name == "-":
        yield "<stdin>", sys.stdin.buffer.read()
        return
    try:
        paths = [Path(name)]
        if paths[0].is_dir():
            paths = sorted(p for p in paths[0].iterdir() if p.suffix.lower() in _SUFFIXES and p.is_file())
        for path in paths:
            yield str(path), path.read_bytes()
    except OSError as error:
        raise CommandError(f"cannot read {error.filename or name}: {error.strerror}") from None


def _documents(file: str, parsed: Parsed, value: object, root: Place) -> Iterator[Document]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _documents(file, parsed, item, (*root, index))
    elif isinstance(value, dict) and str(value.get("kind")).endswith("List") and "items" in value:
        yield from _documents(file, parsed, value["items"], (*root, "items"))
    elif isinstance(value, dict):
        yield Document(file, value, parsed, root)
    elif value is not None:
        raise Unreadable(parsed.lines[root], "expected a Kubernetes object, with apiVersion and kind")
