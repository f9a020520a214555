#!/usr/bin/python
DOCUMENTATION = """
module: requeue_after
short_description: Set the time to the resource's next run
description:
  - The playbook goes on to its end, and the time counts from there. A finalizer that calls it stays in place.
options:
  time: {description: A duration such as V(30s) or V(1h30m)., required: true}
"""

import re

from ansible.module_utils.basic import AnsibleModule


def main() -> None:
    module = AnsibleModule({"time": {"required": True}}, supports_check_mode=True)
    period = module.params["time"]
    if not re.fullmatch(r"0|([0-9]+(h|ms|m|s))+", period):
        module.fail_json(msg=f"time: {period!r} is not a duration; write one such as 30s or 1h30m")
    module.exit_json(changed=False, period=period)


if __name__ == "__main__":
    main()
