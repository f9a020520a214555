#!/usr/bin/python
DOCUMENTATION = """
module: k8s_event
short_description: Record a Kubernetes Event
description:
  - Repeating an Event with the same name and reason raises its count.
  - It takes the connection options of kubernetes.core, such as C(kubeconfig).
options:
  name: {description: The Event's name., required: true}
  namespace: {description: Its namespace., required: true}
  reason: {description: One word in CamelCase., required: true}
  message: {description: What happened., required: true}
  type: {description: How serious it is., choices: [Normal, Warning]}
  involvedObject: {description: "Its subject: C(apiVersion), C(kind), C(name), C(namespace).", type: dict}
  source: {description: Holds the C(component) that reports it., type: dict}
  reportingComponent: {description: The controller that reports it.}
  appendTimestamp: {description: Make a new Event each time., type: bool}
  state: {description: It has no effect., choices: [present, absent], default: present}
  merge_type: {description: It has no effect., type: list, elements: str}
"""

import time

from ansible.module_utils.basic import AnsibleModule

from ansible_operator.base.durations import timestamp
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.objects import MERGE_PATCH, Obj

from ..module_utils.cluster import CONNECTION_OPTIONS, Cluster

_SUBJECT = {name: {"required": True} for name in ("apiVersion", "kind", "name", "namespace")}
_OPTIONS = CONNECTION_OPTIONS | {
    **{name: {"required": True} for name in ("name", "namespace", "reason", "message")},
    "type": {"choices": ["Normal", "Warning"]},
    "involvedObject": {"type": "dict", "options": _SUBJECT},
    "source": {"type": "dict", "options": {"component": {"required": True}}},
    "reportingComponent": {},
    "appendTimestamp": {"type": "bool"},
    "state": {"choices": ["present", "absent"], "default": "present"},
    "merge_type": {"type": "list", "elements": "str"},
}


def record(options: Obj) -> Obj:
    cluster, namespace = Cluster(options), options["namespace"]
    name = f"{options['name']}.{time.time_ns():x}" if options["appendTimestamp"] else options["name"]
    now = timestamp()
    event = {field: options[field] for field in ("reason", "message", "type", "source", "reportingComponent")}
    event |= {"metadata": {"name": name}, "count": 1, "firstTimestamp": now, "lastTimestamp": now}
    subject = options["involvedObject"] or {"namespace": namespace}
    if options["involvedObject"]:
        place = (subject[field] for field in ("apiVersion", "kind", "namespace", "name"))
        if live := cluster.find(cluster.locate(*place).path):
            subject |= {field: live["metadata"][field] for field in ("uid", "resourceVersion")}
    event["involvedObject"] = subject
    path = cluster.locate("v1", "Event", namespace, name).path
    if not (earlier := cluster.find(path)):
        return cluster.call("POST", path.rpartition("/")[0], event)
    if earlier.get("reason") == event["reason"]:
        event |= {"count": earlier.get("count", 1) + 1, "firstTimestamp": earlier.get("firstTimestamp")}
    return cluster.call("PATCH", path, event, MERGE_PATCH)


def main() -> None:
    module = AnsibleModule(_OPTIONS)
    try:
        module.exit_json(changed=True, result=record(module.params))
    except ApiError as error:
        module.fail_json(msg=f"cannot record the Event: {error}", status=error.status)


if __name__ == "__main__":
    main()
