"""Making a manifest fit for server-side apply, which is stricter than create."""

import base64
import json
import re
from collections.abc import Iterator
from typing import Any

from ansible_operator.kube.objects import Kind, Obj, group_of

# Lists in built-in kinds whose items must differ in these fields.
_KEYED_LISTS = {
    "containers": ("name",),
    "env": ("name",),
    "hostAliases": ("ip",),
    "imagePullSecrets": ("name",),
    "initContainers": ("name",),
    "ports": ("containerPort", "port", "protocol"),
    "topologySpreadConstraints": ("topologyKey", "whenUnsatisfiable"),
    "volumeMounts": ("mountPath",),
    "volumes": ("name",),
}
_UNDECLARED = re.compile(r"(?:^\s*|: )(\.[^\n]*?): field not declared in schema", re.MULTILINE)
_INDEX = re.compile(r"\[(\d+)\]")
_ITEM = re.compile(r'\[((?:\w+=(?:"(?:[^"\\]|\\.)*"|[^,\]"]*),?)+)\]')
_ITEM_FIELD = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*"|[^,\]"]*)')


def tidied(manifest: Obj, kind: Kind) -> Obj:
    """A copy without nulls or repeated list keys, and with a Secret's `stringData` as `data`."""
    group = group_of(kind.api_version)
    tidy: Obj = _tidied(manifest, built_in="." not in group or group.endswith(".k8s.io"), field="")
    texts = tidy.get("stringData")
    if kind.is_secret and isinstance(texts, dict) and all(isinstance(text, str) for text in texts.values()):
        encoded = {key: base64.b64encode(text.encode()).decode() for key, text in texts.items()}
        tidy["data"] = tidy.get("data", {}) | encoded
        del tidy["stringData"]
    return tidy


def _tidied(value: Any, built_in: bool, field: str) -> Any:
    if isinstance(value, dict):
        return {key: _tidied(item, built_in, key) for key, item in value.items() if item is not None}
    if not isinstance(value, list):
        return value
    items = [_tidied(item, built_in, "") for item in value]
    if not (built_in and field in _KEYED_LISTS and all(isinstance(item, dict) for item in items)):
        return items
    last: dict[str, Obj] = {}
    for item in items:
        identity = repr([({"protocol": "TCP"} | item).get(name) for name in _KEYED_LISTS[field]])
        if field == "ports" and "endPort" in item:  # a NetworkPolicy's range is not the same as its start
            identity += repr(item["endPort"])
        earlier = last.pop(identity, {})
        if isinstance(earlier.get("hostnames"), list) and isinstance(item.get("hostnames"), list):
            item["hostnames"] = earlier["hostnames"] + item["hostnames"]
        last[identity] = item
    return list(last.values())


def undeclared_paths(message: str) -> list[str]:
    """From a refusal such as `.spec.containers[name="web"].colour: field not declared in schema`."""
    return _UNDECLARED.findall(message)


def drop_undeclared(manifest: Obj, refusal: str) -> list[str]:
    """Takes out the fields that the server does not know, and returns their paths."""
    return [path for path in undeclared_paths(refusal) if drop_path(manifest, path)]


def drop_path(node: Any, path: str) -> bool:
    """Whether the field was there. A key may hold dots, so each that fits is tried."""
    if isinstance(node, dict) and path.startswith("."):
        if path[1:] in node:
            del node[path[1:]]
            return True
        return any(
            drop_path(item, path[len(key) + 1 :]) for key, item in node.items() if path[1:].startswith(key)
        )
    return isinstance(node, list) and any(drop_path(item, rest) for item, rest in _items_at(node, path))


def _items_at(items: list[Any], path: str) -> Iterator[tuple[Any, str]]:
    if match := _INDEX.match(path):
        yield from ((item, path[match.end() :]) for item in items[int(match[1]) :][:1])
    elif match := _ITEM.match(path):
        fields = _ITEM_FIELD.findall(match[1])
        for item in items:
            if isinstance(item, dict) and all(
                json.dumps(item[name], ensure_ascii=False) == text for name, text in fields if name in item
            ):
                yield item, path[match.end() :]


def merge_patched(item: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    merged = dict(item) if isinstance(item, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge_patched(merged.get(key), value)
    return merged


def is_patched(obj: Any, patch: Any) -> bool:
    """Whether a JSON merge patch would change nothing."""
    if not isinstance(patch, dict):
        return bool(obj == patch) and isinstance(obj, bool) == isinstance(patch, bool)
    return isinstance(obj, dict) and all(is_patched(obj.get(key), value) for key, value in patch.items())
