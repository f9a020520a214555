"""Small pieces of any manifest."""

import base64
import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from importlib.resources import files
from typing import Any

from awx_operator.core.objects import Object, manifest, present

# Of a managed database.
POSTGRES_MAJOR = 15
SCRIPTS = {
    path.name: path.read_text().replace("${POSTGRES_MAJOR}", str(POSTGRES_MAJOR))
    for path in files(__package__).joinpath("scripts").iterdir()
    if path.is_file()
}
_NOT_FOR_LABELS = re.compile(r"[^A-Za-z0-9._-]")
_NOT_FOR_NAMES = re.compile(r"[^a-z0-9]")
_EXPANDED_DOLLAR = re.compile(r"\$(?=[$(])")


def secret(
    name: str, labels: Mapping[str, str], data: Mapping[str, bytes], secret_type: str = "Opaque"
) -> Object:
    encoded = {key: base64.b64encode(value).decode() for key, value in data.items()}
    return manifest("Secret", name, labels, type=secret_type, data=encoded)


def checksum(*values: Any) -> str:
    text = json.dumps(values, sort_keys=True, default=bytes.hex)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def shortened(stem: str, suffix: str = "", limit: int = 63) -> str:
    """`stem + suffix` where that fits; else a stable form that does, and still differs by stem."""
    if len(stem + suffix) <= limit:
        return stem + suffix
    mark = f"-{checksum(stem)[:6]}{suffix}"
    return stem[: limit - len(mark)].rstrip("-.") + mark


def label_value(text: str) -> str:
    return _NOT_FOR_LABELS.sub("-", text)[:63].strip("-._")


def name_part(text: str) -> str:
    return _NOT_FOR_NAMES.sub("-", text.lower())


def unexpanded(text: str) -> str:
    """Keeps the kubelet from reading `$(NAME)` or `$$` in a command or a variable's value."""
    return _EXPANDED_DOLLAR.sub("$$", text)


def shell(*scripts: str) -> list[str]:
    return ["/bin/sh", "-c", "\n".join(script for script in scripts if script)]


def variables(**values: str) -> list[Object]:
    return [{"name": name, "value": unexpanded(value)} for name, value in values.items()]


def variables_from_pod(**paths: str) -> list[Object]:
    return [
        {"name": name, "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": path}}}
        for name, path in paths.items()
    ]


def variables_from_secret(secret_name: str, **keys: str) -> list[Object]:
    return [
        {"name": name, "valueFrom": {"secretKeyRef": {"name": secret_name, "key": key}}}
        for name, key in keys.items()
    ]


def mount(volume: str, path: str) -> Object:
    return {"name": volume, "mountPath": path}


def file_mount(volume: str, path: str, file: str = "") -> Object:
    return mount(volume, path) | {"subPath": file or path.rpartition("/")[2], "readOnly": True}


def empty_volume(name: str) -> Object:
    return {"name": name, "emptyDir": {}}


def claim_volume(name: str, claim: str) -> Object:
    return {"name": name, "persistentVolumeClaim": {"claimName": claim}}


def config_volume(name: str, config_map: str, paths: Mapping[str, str] | None = None) -> Object:
    return {"name": name, "configMap": present(name=config_map, items=_items(paths))}


def secret_volume(name: str, secret_name: str, paths: Mapping[str, str] | None = None) -> Object:
    return {"name": name, "secret": present(secretName=secret_name, items=_items(paths))}


def _items(paths: Mapping[str, str] | None) -> list[Object]:
    return [{"key": key, "path": path} for key, path in (paths or {}).items()]


def last_of_each(key: str, items: Iterable[Object]) -> list[Object]:
    """A user's entry replaces an earlier one with the same key."""
    return list({item[key]: item for item in items}.values())


def pull_secrets(names: Iterable[str]) -> list[Object]:
    return [{"name": name} for name in dict.fromkeys(names) if name]
