"""`extra_settings`: lines of Python, checked before a pod can crash on them."""

import ast
import builtins
import re
import warnings
from collections.abc import Iterable
from typing import Any, ClassVar

from awx_operator.spec.base import Model

# The names that are not upper case, and that AWX 24.6.1 or our settings.py has bound by then.
_IN_SCOPE = frozenset(dir(builtins)) | {
    *("base64", "copy", "errno", "include", "ldap", "logging", "optional", "os", "pprint", "re", "socket"),
    *("sys", "tempfile", "timedelta", "traceback", "ImproperlyConfigured", "Q", "__file__"),
}
_FROM_DJANGO_AUTH_LDAP = re.compile(r"LDAP\w+|\w+Type")


class ExtraSetting(Model):
    meaningful_when_empty: ClassVar[frozenset[str]] = frozenset({"value"})

    setting: str
    """The setting's name, or a subscript of one."""
    value: Any = None
    """A string is Python source, so text needs quotes of its own. Other values are taken as they are."""

    @property
    def line(self) -> str:
        source = self.value.strip() if isinstance(self.value, str) else repr(self.value)
        return f"{self.setting.strip()} = {source}"


def check_settings(settings: list[ExtraSetting]) -> list[ExtraSetting]:
    bound: set[str] = set()
    for item in settings:
        try:
            with warnings.catch_warnings(action="ignore"):
                compile(item.line, "settings.py", "exec")
                nodes = list(ast.walk(ast.parse(item.line)))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise ValueError(_advice(item, "is not valid Python")) from None
        bound.update(_bound_names(nodes))
        if "*" not in bound and any(_is_unknown(node, bound) for node in nodes):
            raise ValueError(_advice(item, "uses a Python name that is not defined"))
    return settings


def _bound_names(nodes: Iterable[ast.AST]) -> Iterable[str]:
    for node in nodes:
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                yield name
            case ast.alias():
                yield (node.asname or node.name).partition(".")[0]
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.ExceptHandler(name=str(name)):
                yield name


def _is_unknown(node: ast.AST, bound: set[str]) -> bool:
    # An upper-case name may be any of AWX's own settings.
    return isinstance(node, ast.Name) and not (
        node.id.isupper()
        or node.id in bound
        or node.id in _IN_SCOPE
        or _FROM_DJANGO_AUTH_LDAP.fullmatch(node.id)
    )


def _advice(item: ExtraSetting, problem: str) -> str:
    """Without the value, which may be a secret whatever the setting's name."""
    return f"the line for {item.setting[:80]} {problem}; if its value is text, quote it twice: \"'...'\""
