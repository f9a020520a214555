"""watches.yaml: which playbook or role serves which kind."""

import difflib
import json
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic import ValidationInfo as Info
from pydantic.alias_generators import to_camel

from ansible_operator.base.durations import parse_duration
from ansible_operator.base.errors import FatalError
from ansible_operator.base.yaml_errors import problem_of
from ansible_operator.kube.selectors import Selector

_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|(\w+))", re.ASCII)
_METRIC_WORD = r"^[a-zA-Z_][a-zA-Z0-9_]*$"
_DEFAULT_COLLECTIONS = (Path("/usr/share/ansible/collections"), Path("~/.ansible/collections"))

Duration = Annotated[float, BeforeValidator(lambda value: parse_duration(str(value)))]
_MOST_LEVELS = 100


class _Loader(yaml.SafeLoader):
    """Leaves dates as text, since variables travel as JSON."""

    def construct_document(self, node: yaml.Node) -> Any:
        """Aliases can make a value deeper than its text, or endless."""
        level = {node}
        for _ in range(_MOST_LEVELS):
            level = {item for parent in level for item in _members(parent)}
        if level:
            raise RecursionError
        return super().construct_document(node)


def _members(node: yaml.Node) -> list[yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return [part for pair in node.value for part in pair]
    return node.value if isinstance(node, yaml.SequenceNode) else []


_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


@dataclass(frozen=True)
class SearchPaths:
    base: Path
    roles: list[Path]
    collections: list[Path]
    bundled_roles: Sequence[Path] = ()

    def playbook(self, name: str) -> Path:
        path = self.base / name
        if not path.is_file():
            raise ValueError(f"playbook: {path} was not found")
        return path

    def role(self, name: str) -> Path:
        places = [Path(name)] if Path(name).is_absolute() else list(self._places_for(name))
        if found := next((place for place in places if place.is_dir()), None):
            return found
        shown = [place for place in places if not any(map(place.is_relative_to, _import_paths()))]
        raise ValueError(f"role: {name} was not found; looked for {', '.join(map(str, shown or places))}")

    def _places_for(self, name: str) -> Iterator[Path]:
        if len(parts := name.split(".")) == 3:
            for root in [*(self.collections or _DEFAULT_COLLECTIONS), *_import_paths()]:
                yield root.expanduser().joinpath("ansible_collections", *parts[:2], "roles", parts[2])
        for root in self.roles:
            yield from (root / name, root / "roles" / name)
        yield from (root / name for root in dict.fromkeys([self.base / "roles", *self.bundled_roles]))


def _import_paths() -> list[Path]:
    return [Path(entry) for entry in sys.path if entry.endswith("site-packages")]


class _Section(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _match_keys_in_any_case(cls, data: Any, info: Info) -> Any:
        if not isinstance(data, dict):
            raise ValueError(f"expected keys and values, found {data!r:.60}")
        aliases = {to_camel(name).lower(): to_camel(name) for name in cls.model_fields}
        known = {}
        for key, value in data.items():
            if alias := aliases.get(str(key).lower()):
                if value not in (None, ""):
                    known[alias] = value
            elif info.context is not None:
                close = difflib.get_close_matches(str(key).lower(), aliases, n=1)
                hint = f"; did you mean {aliases[close[0]]}?" if close else ""
                info.context.append(f"the key {key} is unknown and has no effect{hint}")
        return known


class GroupVersionKind(_Section):
    group: str = ""
    version: str
    kind: str

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def gvk(self) -> str:
        return f"{self.group}/{self.version}, Kind={self.kind}"


class _Expression(_Section):
    key: str
    operator: str = Field(pattern="^(In|NotIn|Exists|DoesNotExist)$")
    values: list[str] = []


class _LabelSelector(_Section):
    match_labels: dict[str, str] = {}
    match_expressions: list[_Expression] = []


class Content(_Section):
    """What to run. After loading, `playbook` and `role` are absolute paths."""

    playbook: str = ""
    role: str = ""
    vars: dict[str, Any] = {}

    def located(self, paths: SearchPaths) -> dict[str, str]:
        if self.playbook:
            return {"playbook": str(paths.playbook(self.playbook)), "role": ""}
        if self.role:
            return {"role": str(paths.role(self.role))}
        raise ValueError("must specify Role or Playbook")


class Finalizer(Content):
    name: str = ""


class Gauge(_Section):
    name: Annotated[str, Field(pattern=_METRIC_WORD)]
    field: str
    help: str = ""
    labels: dict[Annotated[str, Field(pattern=_METRIC_WORD)], str] = {}


class Watch(GroupVersionKind, Content):
    reconcile_period: Duration = 0
    manage_status: bool = True
    watch_dependent_resources: bool = True
    watch_cluster_scoped_resources: bool = False
    watch_annotations_changes: bool = False
    snake_case_parameters: bool = True
    mark_unsafe: bool = True
    selector: _LabelSelector = _LabelSelector()
    blacklist: list[GroupVersionKind] = []
    max_runner_artifacts: int = Field(default=20, ge=0)
    finalizer: Finalizer | None = None
    task_timeout: Duration | None = None
    task_retries: int | None = Field(default=None, ge=0, le=100)
    run_timeout: Duration | None = None
    ambient_credentials: bool = False
    spec_variables: bool = True
    preload: list[str] = ["kubernetes.core"]
    optional: bool = False
    one_shot: bool = False
    take_over: Annotated[str, Field(pattern=r"^([\w.]+:\w+)?$")] = ""
    gauges: list[Gauge] = []

    @cached_property
    def label_selector(self) -> Selector:
        expressions = [(e.key, e.operator, frozenset(e.values)) for e in self.selector.match_expressions]
        return Selector.of(self.selector.match_labels, expressions)

    @property
    def contents(self) -> list[Content]:
        return [self, self.finalizer] if self.finalizer else [self]

    def excludes(self, api_version: str, kind: str) -> bool:
        return any((entry.api_version, entry.kind) == (api_version, kind) for entry in self.blacklist)


def load_watches(file: Path, paths: SearchPaths, environ: Mapping[str, str]) -> tuple[list[Watch], list[str]]:
    """The watches, and warnings about them."""
    watches: dict[str, Watch] = {}
    warnings: list[str] = []
    for line, entry in _entries(file, environ):
        place, found = f"{file}:{line}", list[str]()
        try:
            watch = _located(Watch.model_validate(entry, context=found), paths)
        except ValidationError as error:
            raise FatalError(f"{place}: {'; '.join([*_problems(error), *found])}") from None
        except ValueError as error:
            raise FatalError(f"{place}: {'; '.join([str(error), *found])}") from None
        if watches.setdefault(watch.gvk, watch) is not watch:
            raise FatalError(f"{place}: duplicate GVK: {watch.gvk}")
        warnings += [f"{place}: {warning}" for warning in found]
    return list(watches.values()), warnings


def _entries(file: Path, environ: Mapping[str, str]) -> list[tuple[int, Any]]:
    def value_of(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        return environ.get(name, f"${{{name}}}")

    entries = []
    try:
        raw = file.read_bytes()
        text = raw.decode(json.detect_encoding(raw))
        loader = _Loader(_VARIABLE.sub(value_of, text))
        while loader.check_node():
            document = loader.get_node()
            assert document
            if isinstance(document, yaml.SequenceNode):
                items = loader.construct_document(document)
                entries += [
                    (node.start_mark.line + 1, item) for node, item in zip(document.value, items, strict=True)
                ]
            elif loader.construct_document(document) is not None:
                line = document.start_mark.line + 1
                raise FatalError(f"{file}:{line}: expected a list of watches, each beginning with `- `")
    except OSError as error:
        raise FatalError(f"cannot read the watches file {file}: {error.strerror}") from None
    except RecursionError:
        raise FatalError(f"{file} is nested beyond the limit of {_MOST_LEVELS} levels") from None
    except UnicodeDecodeError as error:
        raise FatalError(f"{file} is not UTF-8 text (byte {error.start}); save it as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise FatalError(f"{file}:{line}: not valid YAML: {problem_of(error)}") from None
    except yaml.YAMLError as error:
        raise FatalError(f"{file}: not valid YAML: {problem_of(error)}") from None
    except ValueError:  # such as `!!int` before a word
        raise FatalError(f"{file}: not valid YAML: a value does not fit its type") from None
    if not entries:
        raise FatalError(f"{file} lists no watches")
    return entries


def _located(watch: Watch, paths: SearchPaths) -> Watch:
    own = watch.located(paths)
    update: dict[str, Any] = dict(own)
    if finalizer := watch.finalizer:
        if not finalizer.name:
            raise ValueError("finalizer must have name")
        borrows = finalizer.vars and not (finalizer.playbook or finalizer.role)
        try:
            update["finalizer"] = finalizer.model_copy(update=own if borrows else finalizer.located(paths))
        except ValueError as error:
            raise ValueError(f"finalizer: {error}") from None
    return watch.model_copy(update=update)


def _problems(error: ValidationError) -> Iterator[str]:
    for problem in error.errors():
        field = ".".join(map(str, problem["loc"]))
        if problem["type"] == "missing":
            yield ("invalid GVK: " if field in ("version", "kind") else "") + f"{field} must not be empty"
        elif problem["type"] == "value_error":
            yield f"{field}: {problem['ctx']['error']}".removeprefix(": ")
        else:
            yield f"{field}: {problem['msg'].replace('Input', 'it', 1)}, not {problem['input']!r:.60}"
