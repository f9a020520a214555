#!/usr/bin/python
DOCUMENTATION = """
module: osdk_metric
short_description: Publish a metric beside the operator's own
description:
  - Give exactly one of O(counter), O(gauge), O(histogram) and O(summary).
options:
  name: {description: The metric's name., required: true}
  description: {description: Its help text., required: true}
  address: {description: Where to send it. The default is the operator that runs the task.}
  counter: {description: C(increment) or C(add)., type: dict}
  gauge:
    description: C(increment), C(decrement), C(add), C(subtract), C(set) or C(set_to_current_time).
    type: dict
  histogram: {description: C(observe)., type: dict}
  summary: {description: C(observe)., type: dict}
"""

import os

import urllib3
from ansible.module_utils.basic import AnsibleModule

_SWITCH = {"type": "bool"}
_NUMBER = {"type": "float"}
_FIELDS = {
    "counter": {"increment": _SWITCH, "add": _NUMBER},
    "gauge": dict.fromkeys(["increment", "decrement", "set_to_current_time"], _SWITCH)
    | dict.fromkeys(["add", "subtract", "set"], _NUMBER),
    "histogram": {"observe": _NUMBER},
    "summary": {"observe": _NUMBER},
}


def main() -> None:
    address = os.environ.get("ANSIBLE_OPERATOR_METRICS_URL", "http://localhost:5050/metrics")
    options = {"name": {"required": True}, "description": {"required": True}, "address": {"default": address}}
    module = AnsibleModule(
        options | {kind: {"type": "dict", "options": each} for kind, each in _FIELDS.items()}
    )
    metric = dict(module.params)
    address = metric.pop("address")
    try:
        response = urllib3.request("POST", address, json=metric, retries=False)
    except urllib3.exceptions.HTTPError as error:
        module.fail_json(msg=f"cannot reach {address}: {error}")
    if response.status != 200:
        module.fail_json(msg=response.data.decode(errors="replace").strip(), status_code=response.status)
    module.exit_json(changed=True)


if __name__ == "__main__":
    main()
