"""The Kubernetes objects in files, folders and standard input."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from awx_operator.cli.exits import CommandError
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

    def line(self, place: Place) -> int:
        """Of the value, or else of the nearest thing around it."""
        whole, lines = (*self.root, *place), self.source.lines
        return next((lines[whole[:end]] for end in range(len(whole), -1, -1) if whole[:end] in lines), 1)

    def problem(self, place: Place, message: str, severity: Literal["error", "warning"] = "error") -> Problem:
        return Problem(self.file, self.line(place), dotted(place), message, severity)

    def problem_inside(self, place: Place, line: int, message: str) -> Problem:
        """At a line of the YAML that a text holds."""
        problem = self.problem(place, message)
        if (*self.root, *place) in self.source.blocks:
            return replace(problem, line=problem.line + line)
        return replace(problem, message=f"its line {line}: {message}")

    @property
    def repeated(self) -> list[Place]:
        depth = len(self.root)
        return [place[depth:] for place in self.source.repeated if place[:depth] == self.root]


def load(names: Iterable[str]) -> tuple[list[Document], list[Problem]]:
    documents, problems = [], []
    for file, content in _contents(names):
        try:
            for parsed in parse(content):
                documents += list(_documents(file, parsed, parsed.value, ()))
        except Unreadable as error:
            problems.append(Problem(file, error.line, "", str(error)))
    return documents, problems


def _contents(names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    for name in dict.fromkeys(names):
        if name == "-":
            yield "<stdin>", sys.stdin.buffer.read()
            continue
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
