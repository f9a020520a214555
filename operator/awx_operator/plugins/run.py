"""The action by which a role takes steps of a plan."""

import os
from typing import Any

from ansible_operator.plugins import client
from ansible_operator.plugins.actions import Action, end_run_if
from awx_operator.plugins.operator_link import OperatorCache, OperatorEffector
from awx_operator.plugins.plans import PLANS
from awx_operator.spec.environment import Environment
from awx_operator.workflow.steps import Plan, Refused, Walk


class Run(Action):
    _VALID_ARGS = frozenset(["plan", "steps", "hooks"])
    _REQUIRED = "steps"

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        kind, steps = PLANS.get(arguments.get("plan", "")), list(map(str, arguments["steps"]))
        if kind is None:
            raise client.OperatorError(f"plan must be one of {', '.join(PLANS)}")
        if unknown := [name for name in steps if name not in kind.steps]:
            raise client.OperatorError(f"steps: {unknown[0]} is not one of {', '.join(kind.steps)}")
        resource, hooks = client.resource(), arguments.get("hooks") or {}

        def new_plan() -> Plan:
            plan = kind(resource, OperatorCache(), Environment(os.environ))
            plan.hooked = [point for point, files in hooks.items() if files]
            return plan

        effector = OperatorEffector()
        walk = Walk(new_plan, effector)
        try:
            walk.through(steps)
        except Refused as refusal:
            raise (refusal.__cause__ or refusal) from None
        end_run_if(effector.has_ended)
        result = {"changed": bool(effector.written), "objects": effector.written, "ends_role": walk.ends_role}
        if hook := walk.hook:
            point = hook.point.value
            result["hook"] = {
                "files": hooks[point],
                "event": {"point": point, **hook.facts},
                "done": hook.done,
            }
        return result
