"""The actions of the `ansible_operator.kube` collection. The operator does their I/O."""

from typing import Any, ClassVar

from ansible.plugins.action import ActionBase

from ansible_operator.plugins import client
from ansible_operator.plugins.attempt import Attempt
from ansible_operator.plugins.order import REASON_KEY


class Action(ActionBase):  # type: ignore[misc]
    _requires_connection = False
    _REQUIRED: ClassVar[str]

    def run(self, tmp: Any = None, task_vars: Any = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        if self._task.args.get(self._REQUIRED) is None:
            return result | {"failed": True, "msg": f"{self._REQUIRED} is required"}
        try:
            return result | self.act(self._task.args)
        except client.OperatorError as error:
            return result | {"failed": True, "msg": str(error), REASON_KEY: error.reason}

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError


class Read(Action):
    _VALID_ARGS = frozenset(["objects"])
    _REQUIRED = "objects"

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return {"changed": False, "found": client.read(arguments["objects"])}


class Apply(Action):
    _VALID_ARGS = frozenset(["objects", "mode", "owned", "take_over"])
    _REQUIRED = "objects"

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        objects = arguments["objects"]
        defaults = {name: value for name, value in arguments.items() if name != "objects"}
        if isinstance(objects, list):
            objects = [defaults | (item if _is_change(item) else {"object": item}) for item in objects]
        answer = dict(client.call("apply", {"objects": objects, "dry_run": bool(self._task.check_mode)}))
        end_run_if(answer.pop("ends_run"))
        return answer


class Wait(Action):
    _VALID_ARGS = frozenset(["findings", "at_most"])
    _REQUIRED = "findings"

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        says_something = arguments["findings"] != [] or arguments.get("at_most") is not None
        end_run_if(says_something and client.call("wait", arguments)["ends_run"])
        return {"changed": False}


class Status(Action):
    _VALID_ARGS = frozenset(["fields"])
    _REQUIRED = "fields"

    def act(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if not self._task.check_mode:
            client.call("status", arguments)
        return {"changed": False}


def end_run_if(told: bool) -> None:
    if told and Attempt.current:
        Attempt.current.progress.ends_run = True


def _is_change(item: Any) -> bool:
    return isinstance(item, dict) and "object" in item and "kind" not in item
