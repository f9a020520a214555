"""Compiles the templates in playbooks and roles once. Each worker would compile its task's anew."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any

import yaml
from ansible._internal._templating._jinja_bits import AnsibleEnvironment
from ansible.plugins.loader import filter_loader, test_loader
from jinja2 import Environment, nodes

from ansible_operator.plugins.seams import around

# They bound the time that a start takes.
_MOST_FILES, _LARGEST_FILE, _MOST_TEMPLATES = 200, 2**17, 1000
_FILES = ("*.y*ml", "tasks/**/*.y*ml", "*/tasks/**/*.y*ml", "defaults/*.y*ml", "*/defaults/*.y*ml")
_MOST_LEVELS = 100
_CONDITIONS = ("when", "changed_when", "failed_when", "until", "that")


def precompile(folders: Iterable[Path]) -> None:
    """Code is found again by its source, so an edited file cannot get stale code."""
    compiled: dict[str, CodeType] = {}
    plugin_folders, recording = _plugin_folders(), True
    built_in = _built_in_names()

    @around(AnsibleEnvironment, "compile")
    def compile_once(original: Any, environment: Any, source: Any, *args: Any, **kwargs: Any) -> Any:
        key = source if isinstance(source, str) else f"\0{source!r}"
        # Code also depends on the delimiters, on how filters are called, and on a mode for backslashes.
        if args or kwargs or environment.overlayed or "\\" in key or _plugin_folders() != plugin_folders:
            return original(environment, source, *args, **kwargs)
        if key in compiled:
            return compiled[key]
        if not recording:
            return original(environment, source)
        tree = environment.parse(source) if isinstance(source, str) else source
        # Looking up any other name would load its collection here, and spend its warnings.
        if not {node.name for node in tree.find_all((nodes.Filter, nodes.Test))} <= built_in:
            raise LookupError
        return compiled.setdefault(key, original(environment, source))

    environment = AnsibleEnvironment()
    found = dict.fromkeys(pair for content in _contents(folders) for pair in _templates_in(content))
    for text, is_expression in itertools.islice(found, _MOST_TEMPLATES):
        with suppress(Exception):  # the task will say what is wrong
            environment.compile_expression(text) if is_expression else environment.compile(text)
    recording = False


def _plugin_folders() -> int:
    return len(filter_loader._extra_dirs) + len(test_loader._extra_dirs)


def _built_in_names() -> set[str]:
    plugins = (plugin.ansible_name for loader in (filter_loader, test_loader) for plugin in loader.all())
    own = {name for name in plugins if name.startswith("ansible.builtin.")}
    short = {name.removeprefix("ansible.builtin.") for name in own}
    jinja = Environment()
    return {*own, *short, *jinja.filters, *jinja.tests}


def _contents(folders: Iterable[Path]) -> Iterator[Any]:
    files = (file for folder in folders for pattern in _FILES for file in folder.glob(pattern))
    for file in dict.fromkeys(itertools.islice(files, _MOST_FILES)):
        with suppress(OSError, yaml.YAMLError):
            if file.is_file() and file.stat().st_size <= _LARGEST_FILE and _is_shallow(file):
                yield yaml.compose(file.read_bytes(), yaml.CSafeLoader)


def _is_shallow(file: Path) -> bool:
    """The composer recurses in C, where too deep a file would end the warm parent."""
    steps = (
        isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        for event in yaml.parse(file.read_bytes(), yaml.CSafeLoader)
    )
    return all(depth <= _MOST_LEVELS for depth in itertools.accumulate(steps))


def _templates_in(document: Any) -> Iterator[tuple[str, bool]]:
    """Each text, with whether it is a bare expression."""
    todo, seen = [(document, "")], set()
    while todo:
        node, key = todo.pop()
        if id(node) in seen:  # an alias, perhaps of what holds it
            continue
        seen.add(id(node))
        if isinstance(node, yaml.MappingNode):
            todo += [(value, str(name.value)) for name, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            todo += [(item, key) for item in node.value]
        elif isinstance(node, yaml.ScalarNode):
            if "{{" in node.value or "{%" in node.value:
                yield node.value, False
            elif key in _CONDITIONS:
                yield node.value.strip(), True
