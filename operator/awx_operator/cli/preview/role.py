"""The order of a plan's steps, read from the role that calls them, so that it is written down once."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal, cast

import yaml

from awx_operator.cli import content_folder
from awx_operator.controllers.awx.installer import Installer
from awx_operator.controllers.mesh_ingress.steps import MeshIngress

Action = Literal["apply", "wait", "status"]
# In the order in which they depend on each other.
PLANS: dict[str, tuple[str, type]] = {
    "AWX": ("installer", Installer),
    "AWXMeshIngress": ("mesh_ingress", MeshIngress),
}
_ACTION = re.compile(r"ansible_operator\.kube\.(apply|wait|status)")
_LOOKUP = re.compile(r"'awx_operator\.plan\.\w+'((?:,\s*'\w+')+)")


@dataclass(frozen=True)
class Task:
    action: Action
    steps: tuple[str, ...]
    may_fail: bool


@cache
def tasks(role: str) -> list[Task]:
    found = []
    for task in yaml.safe_load((content_folder() / "roles" / role / "tasks/main.yml").read_text()):
        action = next(filter(None, map(_ACTION.fullmatch, task)), None)
        if action and not task.get("check_mode"):
            texts = " ".join(map(str, [task.get("loop", ""), *task[action[0]].values()]))
            steps = re.findall(r"\w+", " ".join(_LOOKUP.findall(texts)))
            found.append(Task(cast(Action, action[1]), tuple(steps), task.get("failed_when") is False))
    return found
