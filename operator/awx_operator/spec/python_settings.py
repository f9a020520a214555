"""`extra_settings`: lines of Python, checked before a pod can crash on them."""

import ast
import builtins
import re
import warnings
from collections.abc import Collection, Iterable
from typing import Any, ClassVar

from awx_operator.spec.base import Model

# The names that are not upper case, and that AWX 24.6.1 or our settings.py has bound by then.
_IN_SCOPE = frozenset(dir(builtins)) | {
    *("base64", "copy", "errno", "include", "ldap", "logging", "optional", "os", "pprint", "re", "socket"),
    *("sys", "tempfile", "timedelta", "traceback", "ImproperlyConfigured", "Q", "__file__"),
}
_FROM_DJANGO_AUTH_LDAP = re.compile(r"LDAP\w+|\w+Type")
# How YAML and JSON spell Python's constants. As text, each of them would count as true.
_CONSTANTS = {
    **dict.fromkeys(["true", "yes", "on"], "True"),
    **dict.fromkeys(["false", "no", "off"], "False"),
    **dict.fromkeys(["null", "none", "~"], "None"),
}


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
        except (RecursionError, MemoryError):
            raise _error(item, "has more parts than Python can compile; split it up") from None
        except (SyntaxError, ValueError):
            raise _error(item, f"is not valid Python; {_cure(item)}") from None
        bound.update(_bound_names(nodes))
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        if "*" not in bound and (unknown := set(filter(_is_unknown, names - bound))):
            raise _error(item, f"uses a Python name that is not defined; {_cure(item, unknown)}")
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


def _is_unknown(name: str) -> bool:
    # An upper-case name may be any of AWX's own settings.
    is_setting = name.isupper() and name.lower() not in _CONSTANTS
    return not (is_setting or name in _IN_SCOPE or _FROM_DJANGO_AUTH_LDAP.fullmatch(name))


def _cure(item: ExtraSetting, unknown: Collection[str] = ()) -> str:
    value = item.value.strip() if isinstance(item.value, str) else None
    if value is None or not _can_be_assigned(item.setting) or item.setting.strip() in unknown:
        return "`setting` must be a name in capitals, or a subscript of one"
    if constant := _CONSTANTS.get(value.lower()):
        return f"write its value as {constant}"
    if not value.startswith(("[", "{", "(")):
        return "if its value is text, quote it twice: \"'...'\""
    if unknown and all(name.lower() in _CONSTANTS for name in unknown):
        return "inside its value, write True, False and None"
    return "in a list or mapping, quote each text; if the whole value is text, quote it twice: \"'...'\""


def _can_be_assigned(setting: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            return bool(ast.parse(f"{setting.strip()} = 0"))
    except (SyntaxError, ValueError):
        return False


def _error(item: ExtraSetting, problem: str) -> ValueError:
    """Without the value, which may be a secret whatever the setting's name, or be typed after it."""
    return ValueError(f"the line for {re.split('[=:]', item.setting)[0].strip()[:80]} {problem}")
