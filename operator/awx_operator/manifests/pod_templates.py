"""A user's template, merged into a pod as a strategic merge patch would be."""

import copy
from typing import Any

from awx_operator.core.findings import InvalidSpec
from awx_operator.core.objects import Object
from awx_operator.manifests.instance import Instance
from awx_operator.spec.kubernetes_shape import DIRECTIVE
from awx_operator.spec.pod_templates import EVERY_CONTAINER, MERGE_KEYS, PREFIXED, short_name

_CONTAINER_LISTS = ("containers", "initContainers")
# Kubernetes refuses two of a group together, so the template's choice displaces the pod's.
_CHOICES = ({"value", "valueFrom"}, {"exec", "httpGet", "tcpSocket", "grpc", "sleep"})
_HAS_CHOICE = ("env", "livenessProbe", "readinessProbe", "startupProbe", "preStop", "postStart")


def shaped(pod: Object, instance: Instance, field: str) -> Object:
    """`pod` has `metadata` and `spec`. Raises Stalled."""
    template = getattr(instance.spec, field)
    if not template:
        return pod
    given = template.get("spec", {})
    others = {key: value for key, value in given.items() if key not in _CONTAINER_LISTS}
    result: Object = merged(copy.deepcopy(pod), template | {"spec": others})
    for key in _CONTAINER_LISTS:
        if key in given:
            own, added = _containers(result["spec"].pop(key, []), given[key], instance, field)
            # A sidecar such as a database's proxy must be up before the pod's own init containers.
            if listed := [*added, *own] if key == "initContainers" else [*own, *added]:
                result["spec"][key] = listed
    return result


def _containers(
    own: list[Object], given: list[Object], instance: Instance, field: str
) -> tuple[list[Object], list[Object]]:
    """An entry for a container that this pod does not have at present is left out."""
    added: list[Object] = []
    for entry in sorted(given, key=lambda entry: entry["name"] != EVERY_CONTAINER):
        name = instance.names.short(short) if (short := short_name(entry)) in PREFIXED else short
        if not entry.get("image"):
            changes = {key: value for key, value in entry.items() if key != "name"}
            own = [merged(item, changes) if name in (EVERY_CONTAINER, item["name"]) else item for item in own]
        elif any(item["name"] == entry["name"] for item in own):
            raise InvalidSpec(field, f"the image of container {entry['name']} is the operator's to set")
        else:
            added = merged(added, [entry], "containers")
    return own, added


def merged(old: Any, patch: Any, field: str = "") -> Any:
    if isinstance(patch, list):
        return _merged_list(old if isinstance(old, list) else [], patch, field)
    if not isinstance(patch, dict):
        return patch
    result = dict(old) if isinstance(old, dict) and DIRECTIVE not in patch else {}
    if patch.get(DIRECTIVE) == "delete":
        return result
    for key in _displaced(result, patch, field):
        result.pop(key, None)
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        elif key != DIRECTIVE:
            result[key] = merged(result.get(key), value, key)
    return result


def _displaced(old: Object, patch: Object, field: str) -> set[str]:
    chosen = {key for key, value in patch.items() if value is not None}
    groups = [(old.keys() | chosen) - {"name"}] if field == "volumes" else _CHOICES * (field in _HAS_CHOICE)
    return {key for group in groups if group & chosen for key in group - chosen}


def _merged_list(old: list[Any], patch: list[Any], field: str) -> list[Any]:
    key, replacing = MERGE_KEYS.get(field), {DIRECTIVE: "replace"}
    # Kubernetes would replace envFrom, and the pod would lose its proxy without a word.
    items = list(old) if (key or field == "envFrom") and replacing not in patch else []
    for entry in patch:
        found = [index for index, item in enumerate(items) if key and item[key] == entry.get(key)]
        if isinstance(entry, dict) and entry.get(DIRECTIVE) == "delete":
            items = [item for index, item in enumerate(items) if index not in found]
        elif found:
            items[found[0]] = merged(items[found[0]], entry, field)
        elif entry != replacing:
            items.append(merged(None, entry, field))
    return items
