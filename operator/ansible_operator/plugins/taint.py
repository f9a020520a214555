"""On ansible-core 2.18: what a template makes of marked text is never evaluated either.

Ansible marks the result of a template that has read such text. It overlooks keys, `hostvars`, included
files, paths and some failures, and before the result is there it evaluates a lookup's arguments and an
included file's locals.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import ansible.template
from ansible.executor.task_executor import TaskExecutor
from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar
from ansible.vars.hostvars import HostVarsVars
from jinja2 import Environment, TemplateSyntaxError

from ansible_operator.plugins.seams import around, replace
from ansible_operator.plugins.trust import as_text

_OPENING = re.compile(r"\{[{%#]")


@dataclass
class _Rendering:
    source: Any
    is_tainted: bool = False


# The innermost last.
_renderings: list[_Rendering] = []


def install() -> None:
    replace(ansible.template.AnsibleContext, "_is_unsafe", lambda _, value: _taints(value))

    @around(Templar, "do_template")
    def render(original: Any, templar: Any, data: Any, *args: Any, **kwargs: Any) -> Any:
        _renderings.append(rendering := _Rendering(data))
        try:
            result = original(templar, data, *args, **kwargs)
        finally:
            _renderings.pop()
        return as_text(result) if rendering.is_tainted and result is not data else result

    @around(HostVarsVars, "__getitem__")
    def read_host_variable(original: Any, variables: Any, name: str) -> Any:
        value = original(variables, name)
        _taints(value)
        return value

    @around(Templar, "_lookup")
    def look_up(original: Any, templar: Any, /, *args: Any, **kwargs: Any) -> Any:
        found = original(templar, *_passed_on(args), **_passed_on(kwargs))
        _taints(found)
        return found

    @around(HostVarsVars, "__repr__")
    def spell_out_host_variables(original: Any, variables: Any) -> Any:
        _taints(variables._vars)
        return original(variables)

    @around(TaskExecutor, "_execute")
    def mark_a_failure(original: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        return as_text(result) if result.get("failed") else result

    def keep_the_mark(original: Any, *args: Any, **kwargs: Any) -> Any:
        path = original(*args, **kwargs)
        return as_text(path) if _OPENING.search(path) and _taints(args) else path

    for name in ("path_dwim", "path_dwim_relative"):
        around(DataLoader, name)(keep_the_mark)

    around(ansible.template.vars, "_process_locals")(lambda original, given: _passed_on(original(given)))


def _taints(value: Any) -> bool:
    todo = [value]
    while todo:
        if isinstance(item := todo.pop(), dict):
            todo += [*item, *item.values()]
        elif isinstance(item, list | tuple):
            todo += item
        elif getattr(item, "__UNSAFE__", False) is True:
            if _renderings:
                _renderings[-1].is_tainted = True
            return True
    return False


def _passed_on(value: Any) -> Any:
    is_tainted = _renderings and _renderings[-1].is_tainted
    return _shielded(value, str(_renderings[-1].source)) if is_tainted else value


def _shielded(value: Any, own_words: str) -> Any:
    """A role's own words stay a template, as in `lookup('template', '{{ item }}.j2')`."""
    if isinstance(value, str):
        return as_text(value) if _OPENING.search(value) and not _is_quoted_in(own_words, value) else value
    if type(value) is dict:
        return {_shielded(key, own_words): _shielded(item, own_words) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_shielded(item, own_words) for item in value)
    return value


def _is_quoted_in(source: str, text: str) -> bool:
    with suppress(TemplateSyntaxError):
        return any(kind == "string" and token[1:-1] == text for _, kind, token in Environment().lex(source))
    return False
