"""Quicker ways through Ansible's own structures, which it copies and searches thousands of times a run."""

import copy
from functools import cache
from types import SimpleNamespace
from typing import Any

from ansible.playbook.base import FieldAttributeBase, Sentinel
from ansible.plugins.loader import Jinja2Loader, connection_loader
from ansible.template import Templar
from ansible.vars import clean
from jinja2.filters import FILTERS
from jinja2.tests import TESTS

from ansible_operator.plugins.core_version import SINCE_2_19
from ansible_operator.plugins.seams import around, replace, require

_JINJAS_OWN = {"filter": frozenset(FILTERS), "test": frozenset(TESTS)}
_SCALARS = frozenset([type(None), bool, int, float, type])
_CARRIED = ("_loader", "_variable_manager", "_origin", "_validated", "_finalized", "_uuid", "_ds")
_USUAL_OPENINGS = "{%", "{{", "{#"
_PASSED_DOWN = ("preserve_trailing_newlines", "fail_on_undefined", "disable_lookups")


def install() -> None:
    _find_jinjas_own_plugins_at_once()
    _list_connection_plugins_once()
    replace(FieldAttributeBase, "copy", copy_fields)
    if not SINCE_2_19:  # from 2.19 on, only what is read is templated
        _pass_over_plain_values()


def _find_jinjas_own_plugins_at_once() -> None:
    """For each use of `default` or `defined`, Ansible searches all its own files for a namesake."""
    require(Jinja2Loader, "_ensure_non_collection_wrappers")

    @around(Jinja2Loader, "get")
    def find(original: Any, plugins: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
        if name in _JINJAS_OWN[plugins.type]:
            plugins._ensure_non_collection_wrappers()
            if name not in plugins._cached_non_collection_wrappers:
                return None
        return original(plugins, name, *args, **kwargs)


def _list_connection_plugins_once() -> None:
    """Whenever it gathers a task's variables, Ansible reads their folders to learn which names to drop."""
    listed: dict[tuple[str, ...], list[str]] = {}
    require(connection_loader, "_get_paths")

    def paths(*, path_only: bool) -> list[str]:
        if (folders := tuple(connection_loader._get_paths())) not in listed:
            listed[folders] = list(connection_loader.all(path_only=path_only))
        return listed[folders]

    replace(clean, "connection_loader", SimpleNamespace(all=paths))


def copy_fields(part: Any) -> Any:
    """Each include copies the whole block around it, with all the parents of each task."""
    twin, own = type(part)(), vars(part)
    fields = vars(twin)
    for name in _stored_names(part.__class__):
        value = own.get(name, Sentinel)
        fields[name] = value if type(value) in _SCALARS or isinstance(value, str) else copy.copy(value)
    fields.update({name: own[name] for name in _CARRIED if name in own})
    return twin


@cache
def _stored_names(kind: Any) -> list[str]:
    return [f"_{name}" for name in kind.fattributes]


def _pass_over_plain_values() -> None:
    """Each use of a variable templates every value in it, at a dozen calls for each."""

    @around(Templar, "template")
    def template(original: Any, templar: Any, variable: Any, *args: Any, **options: Any) -> Any:
        is_usual = not args and not options.get("static_vars") and not options.get("overrides")
        if not isinstance(variable, dict | list) or not is_usual or _openings(templar) != _USUAL_OPENINGS:
            return original(templar, variable, *args, **options)
        passed_down = {name: options[name] for name in _PASSED_DOWN if name in options}

        def walk(value: Any) -> Any:
            if type(value) in _SCALARS:
                return value
            if isinstance(value, str):
                if "{" not in value and "#jinja2:" not in value:
                    return value
            elif not hasattr(value, "__UNSAFE__"):
                if isinstance(value, dict):
                    return {key: walk(value[key]) for key in value}
                if isinstance(value, list):
                    return list(map(walk, value))
            return original(templar, value, **passed_down)

        return walk(variable)


def _openings(templar: Any) -> tuple[str, str, str]:
    environment = templar.environment
    return environment.block_start_string, environment.variable_start_string, environment.comment_start_string
