"""Compiles each template once for all runs. Every worker would compile its task's anew."""

import importlib
import marshal
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from jinja2 import TemplateError, nodes

from ansible_operator.plugins.core_version import SINCE_2_19
from ansible_operator.plugins.seams import around
from ansible_operator.plugins.speedups.shelf import Shelf

_ENVIRONMENTS = "ansible._internal._templating._jinja_bits" if SINCE_2_19 else "ansible.template"
# All of an environment that shapes the code.
_SETTINGS = (
    *(f"{part}_{end}_string" for part in ("block", "variable", "comment") for end in ("start", "end")),
    *("line_statement_prefix", "line_comment_prefix", "trim_blocks", "lstrip_blocks", "newline_sequence"),
    *("keep_trailing_newline", "optimized", "autoescape", "sandboxed", "is_async"),
)


def share_compiled_templates() -> None:
    """Code is found again by its source, so an edited file cannot get stale code."""
    shelf, folded = Shelf(), list[Any]()

    @around(nodes._FilterTestCommon, "as_const")
    def note_folding(original: Any, node: Any, *args: Any, **kwargs: Any) -> Any:
        """Jinja calls a filter of constants as it compiles, even `random`, and keeps the result."""
        value = original(node, *args, **kwargs)
        folded.append(node)
        return value

    @around(importlib.import_module(_ENVIRONMENTS).AnsibleEnvironment, "compile")
    def compile_once(original: Any, environment: Any, source: Any, *args: Any, **kwargs: Any) -> Any:
        text = str.__repr__(source) if isinstance(source, str) else repr(source)
        # From 2.19 on, what a backslash means depends on who asks.
        if kwargs or (SINCE_2_19 and isinstance(source, str) and "\\" in source):
            return original(environment, source, *args, **kwargs)
        settings = [getattr(environment, name) for name in _SETTINGS]
        key = repr((text, args, type(environment), settings, sorted(environment.extensions))).encode()
        if kept := shelf.get(key):
            code, plugins, manners = marshal.loads(kept)
            with suppress(TemplateError, KeyError):
                if _manners(environment, plugins) == manners:
                    return code
        tree = environment.parse(source) if isinstance(source, str) else source
        plugins = [(type(node).__name__, node.name) for node in tree.find_all((nodes.Filter, nodes.Test))]
        folded.clear()
        code = original(environment, source, *args)
        with suppress(TemplateError, KeyError, ValueError):  # one that is missing may never be reached
            if not folded:
                shelf.put(key, marshal.dumps((code, plugins, _manners(environment, plugins))))
        return code


def _manners(environment: Any, plugins: Iterable[tuple[str, str]]) -> list[str]:
    """How each is called. A role may bring its own in place of Ansible's."""
    found = ((environment.filters if kind == "Filter" else environment.tests)[name] for kind, name in plugins)
    return [str(getattr(function, "jinja_pass_arg", None)) for function in found]
