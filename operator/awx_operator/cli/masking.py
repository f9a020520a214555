"""Keeps secret values out of what a command prints: by where they stand, and by what they are.

A mask has a number, which is the same for the same value under the same name. So a diff shows that a
value changes, and no more.
"""

import ast
import re
import warnings
from collections.abc import Iterable
from functools import cache
from typing import Any

from ansible_operator.base.texts import each_text
from ansible_operator.telemetry.redaction import MASK, Redactor
from awx_operator.core.objects import Object
from awx_operator.manifests.settings import settings_file
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.embedded_yaml import object_list

_CONFIDENTIAL = re.compile(r"PASS|PWD|SECRET|KEY|TOKEN|CRED|CONNINFO|DSN|PIN\b", re.IGNORECASE)
_HARMLESS_VALUE = re.compile(r"|true|false|none|-?\d{1,7}(\.\d{1,3})?", re.IGNORECASE)
# The variables that the operator sets. Any other may hold anything.
_OWN_VARIABLES = re.compile(
    r"ADMIN_(USER|EMAIL)|AWX_COMPONENT|EXTERNAL_HOST|NODE|PGDATA|(OLD_)?PGSSLMODE|NEW_KEY_SECRET"
    r"|PGSSLROOTCERT|PGTARGETSESSIONATTRS|IF_NOT_EMPTY|SCHEMA|ASIDE|MOVING|(AWX|BACKUP)_UID|CLAIM|FOLDER|PLACE"
    r"|IMAGE|MIGRATION|REMOTE|TMPDIR|RCLONE_CA_CERT|RCLONE_CONFIG_S3_(TYPE|PROVIDER|ENDPOINT|REGION)"
    r"|POSTGRES_(HOST_AUTH_METHOD|INITDB_ARGS)|PRE_STOP_STD(OUT|ERR)|METRICS_UTILITY_SHIP_TARGET|TRUST_BUNDLE"
    r"|(SUPERVISOR_CONFIG|UWSGI_MOUNT)_PATH|WATCH_NAMESPACE|ANSIBLE_GATHERING|RELATED_IMAGE_\w+"
)
# These hold a copy of the whole object, values and all.
_COPIES = re.compile(r"kubectl\.kubernetes\.io/last-applied-configuration|kapp\.k14s\.io/original|.*/applied")
_LOGIN_IN_URL = re.compile(r"(?<=://)[^\s/]+(?=@)")
# Masking a shorter text wherever it occurs would garble ordinary words.
_SHORTEST_SOUGHT = 8
_MOST_LEVELS = 50


class Masker:
    def __init__(self) -> None:
        self._numbers: dict[tuple[str, str], int] = {}
        self._secrets = Redactor()
        # Values of extra settings and variables. Some are paths or names that objects repeat.
        self._suspects = Redactor()

    def learn(self, objects: Iterable[Object]) -> None:
        """From now on, the secret values in these objects are masked wherever they turn up."""
        numbers = dict(self._numbers)
        for item in objects:
            self._by_place(item)
        self._numbers = numbers

    def text(self, text: str) -> str:
        return _LOGIN_IN_URL.sub(MASK, self._suspects.text(self._secrets.text(text)))

    def texts(self, value: Any) -> Any:
        return each_text(value, self.text)

    def object(self, item: Object) -> Object:
        masked: Object = each_text(self._by_place(item), self._by_value)
        return masked

    def _by_value(self, text: str) -> str:
        return self._secrets.text(_LOGIN_IN_URL.sub(lambda login: self._mask(login[0]), text))

    def _by_place(self, item: Object) -> Object:
        masked: Object = self._walk(item, "")
        data = item.get("data")
        if item.get("kind") == "Secret":
            self._secrets.learn_secret(item)
            for field in ("data", "stringData"):
                if isinstance(item.get(field), dict):
                    masked[field] = {key: self._mask(value, key) for key, value in item[field].items()}
        elif item.get("kind") == "ConfigMap" and isinstance(data, dict) and "settings" in data:
            masked["data"]["settings"] = self._settings_file(str(data["settings"]))
        return masked

    def _walk(self, value: Any, field: str) -> Any:
        if field.endswith("_extra_env"):
            return self._extra_env(value)
        if isinstance(value, list):
            return [self._walk(item, field) for item in value]
        if not isinstance(value, dict):
            return value
        if field == "env" and "value" in value:
            return self._variable(value)
        if field.endswith("extra_settings") and "value" in value:
            return self._setting(value, is_python=field == "extra_settings")
        if field == "tls" and "key" in value:  # of a Route
            return value | {"key": self._hide(value["key"], "KEY")}
        return {
            key: self._walk(item, key)
            for key, item in value.items()
            if not (field == "annotations" and _COPIES.fullmatch(key))
        }

    def _extra_env(self, text: Any) -> Any:
        try:
            return [self._variable(item) if "value" in item else item for item in object_list(text)]
        except ValueError:
            return self._mask(text)

    def _variable(self, entry: Object) -> Object:
        name = str(entry.get("name"))
        return (
            entry if _OWN_VARIABLES.fullmatch(name) else entry | {"value": self._hide(entry["value"], name)}
        )

    def _setting(self, entry: Object, *, is_python: bool) -> Object:
        name, value = str(entry.get("setting")), entry["value"]
        if not is_python:
            return entry | {"value": self._hide(value, name)} if _CONFIDENTIAL.search(name) else entry
        tree = _python(f"_ = {value.strip() if isinstance(value, str) else repr(value)}")
        if tree and len(tree.body) == 1 and isinstance(tree.body[0], ast.Assign) and _can_be_written(tree):
            return entry | {"value": self._source(tree.body[0].value, name)}
        return entry | {"value": self._hide(value, name)}

    def _settings_file(self, text: str) -> str:
        if not (tree := _python(text)):
            return self._mask(text)
        lines, own = [], _own_settings()
        for statement in tree.body:
            if not _can_be_written(statement):
                lines.append(self._unwritable(statement, text))
                continue
            line, name = ast.unparse(statement), _assigned(statement)
            if line in own.values() or (name in own and not _CONFIDENTIAL.search(name)):
                lines.append(line)
            elif isinstance(statement, ast.Assign):
                lines.append(f"{name} = {self._source(statement.value, name)}")
            else:
                lines.append(self._source(statement, ""))
        return "".join(f"{line}\n" for line in lines)

    def _unwritable(self, statement: ast.stmt, text: str) -> str:
        named = isinstance(statement, ast.Assign) and _can_be_written(statement.targets[0])
        name = _assigned(statement) if named else ""
        mask = self._hide(ast.get_source_segment(text, statement), name)
        return f"{name} = {mask}" if name else str(mask)

    def _source(self, tree: ast.AST, name: str) -> str:
        """Keys, subscripts and calls stay, so that the line can still be recognised."""
        # Such as `pass-word`: a text whose second pair of quotes was forgotten.
        if isinstance(tree, ast.Name | ast.Attribute | ast.BinOp):
            return str(self._hide(ast.unparse(tree), name))
        nodes = list(ast.walk(tree))
        keys = {key for node in nodes if isinstance(node, ast.Dict) for key in node.keys}
        keys |= {node.slice for node in nodes if isinstance(node, ast.Subscript)}
        for node in nodes:
            if isinstance(node, ast.Constant) and node not in keys:
                node.value = self._hide(node.value, name)
        return ast.unparse(tree)

    def _hide(self, value: Any, name: str) -> Any:
        text, confidential = str(value), _CONFIDENTIAL.search(name)
        if (
            not text
            or isinstance(value, bool | None)
            or (_HARMLESS_VALUE.fullmatch(text) and not confidential)
        ):
            return value
        if len(text) >= _SHORTEST_SOUGHT:
            (self._secrets if confidential else self._suspects).learn(text)
        return self._mask(text, name)

    def _mask(self, value: Any, name: str = "") -> str:
        return f"[redacted-{self._numbers.setdefault((name, str(value)), len(self._numbers) + 1)}]"


def _python(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _can_be_written(tree: ast.AST) -> bool:
    """`ast.unparse` recurses, and a chain such as `a + b + c` is as deep as it is long."""
    level = [tree]
    for _ in range(_MOST_LEVELS):
        if not (level := [child for node in level for child in ast.iter_child_nodes(node)]):
            try:
                return bool(ast.unparse(tree))
            except ValueError:  # a number with thousands of digits
                break
    return False


def _assigned(statement: ast.stmt) -> str:
    return ast.unparse(statement.targets[0] if isinstance(statement, ast.Assign) else statement)


@cache
def _own_settings() -> dict[str, str]:
    """The lines that the operator writes for every instance, by the name that each sets."""
    return {_assigned(line): ast.unparse(line) for line in ast.parse(settings_file(AWXSpec())).body}
