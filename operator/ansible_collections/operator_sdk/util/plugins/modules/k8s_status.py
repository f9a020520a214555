#!/usr/bin/python
DOCUMENTATION = """
module: k8s_status
short_description: Set the status of an object
description:
  - Merges fields and conditions into the status, and writes nothing if they are there already.
  - It takes the connection options of kubernetes.core, such as C(kubeconfig).
options:
  api_version: {description: The object's API version., default: v1, aliases: [api, version]}
  kind: {description: Its kind., required: true}
  name: {description: Its name., required: true}
  namespace: {description: Its namespace.}
  status: {description: Fields of the status., type: dict}
  conditions: {description: Each takes the place of the one with its C(type)., type: list, elements: dict}
  replace: {description: Drop the rest of the status., type: bool, default: false, aliases: [force]}
  replace_lists: {description: Write a list even if its items are all there., type: bool, default: false}
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.objects import MERGE_PATCH, Obj

from ..module_utils.cluster import CONNECTION_OPTIONS, Cluster

_CONDITION = {
    "type": {"required": True},
    "status": {"required": True, "choices": ["True", "False", "Unknown"]},
    **{name: {} for name in ("reason", "message", "lastHeartbeatTime", "lastTransitionTime")},
}
_OPTIONS = CONNECTION_OPTIONS | {
    "api_version": {"default": "v1", "aliases": ["api", "version"]},
    "kind": {"required": True},
    "name": {"required": True},
    "namespace": {},
    "status": {"type": "dict"},
    "conditions": {"type": "list", "elements": "dict", "options": _CONDITION},
    "replace": {"type": "bool", "default": False, "aliases": ["force"]},
    "replace_lists": {"type": "bool", "default": False},
}
_ATTEMPTS_ON_CONFLICT = 5


def with_conditions(old: list[Obj], new: list[Obj]) -> list[Obj]:
    merged = {condition.get("type"): condition for condition in old}
    for condition in new:
        news = {name: value for name, value in condition.items() if name != "lastTransitionTime"}
        if not says_all(merged.get(condition.get("type")), news, exact_lists=True):
            merged[condition.get("type")] = condition
    return list(merged.values())


def says_all(old: Any, new: Any, exact_lists: bool) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return all(says_all(old.get(name), value, exact_lists) for name, value in new.items())
    if isinstance(old, list) and isinstance(new, list) and not exact_lists:
        return all(item in old for item in new)
    return bool(old == new)


def write(cluster: Cluster, path: str, status: Obj, options: Obj) -> Obj:
    live = cluster.call("GET", path)
    old = live.get("status") or {}
    if options["replace"]:
        if status != old:
            return {
                "changed": True,
                "result": cluster.call("PUT", f"{path}/status", live | {"status": status}),
            }
    else:
        if "conditions" in status:
            conditions = with_conditions(old.get("conditions") or [], status["conditions"] or [])
            status = status | {"conditions": conditions}
        if not says_all(old, status, options["replace_lists"]):
            patch = {"metadata": {"resourceVersion": live["metadata"]["resourceVersion"]}, "status": status}
            return {"changed": True, "result": cluster.call("PATCH", f"{path}/status", patch, MERGE_PATCH)}
    return {"changed": False, "result": live}


def set_status(options: Obj) -> Obj:
    status = dict(options["status"] or {})
    if options["conditions"]:
        if status.get("conditions"):
            raise ApiError(0, "give conditions once: in conditions or in status")
        status["conditions"] = [
            {k: v for k, v in each.items() if v is not None} for each in options["conditions"]
        ]
    cluster = Cluster(options)
    key = cluster.locate(*(options[name] for name in ("api_version", "kind", "namespace", "name")))
    if not key.kind.has_status:
        raise ApiError(0, f"{options['kind']} has no status subresource")
    for _ in range(_ATTEMPTS_ON_CONFLICT - 1):
        try:
            return write(cluster, key.path, status, options)
        except ApiError as error:
            if error.status != 409:
                raise
    return write(cluster, key.path, status, options)


def main() -> None:
    module = AnsibleModule(_OPTIONS)
    try:
        module.exit_json(**set_status(module.params))
    except ApiError as error:
        module.fail_json(msg=f"cannot set the status: {error}", status=error.status)


if __name__ == "__main__":
    main()
