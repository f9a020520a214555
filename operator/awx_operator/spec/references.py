"""The Secrets and ConfigMaps that volumes, variables and settings files name."""

from collections.abc import Iterator
from typing import Any

_REFERRING_KEYS = {
    **dict.fromkeys(["secret", "secrets", "secretKeyRef", "secretRef", "nodePublishSecretRef"], "Secret"),
    "imagePullSecrets": "Secret",
    **dict.fromkeys(["configMap", "configmaps", "configMapKeyRef", "configMapRef"], "ConfigMap"),
}


def embedded_references(value: Any, kind: str = "") -> Iterator[tuple[str, str]]:
    """By kind and name, at any depth."""
    if isinstance(value, list):
        for item in value:
            yield from embedded_references(item, kind)
    elif isinstance(value, dict):
        if isinstance(name := value.get("secretName"), str):
            yield "Secret", name
        elif kind and isinstance(name := value.get("name"), str):
            yield kind, name
        for key, item in value.items():
            yield from embedded_references(item, _REFERRING_KEYS.get(key, ""))
