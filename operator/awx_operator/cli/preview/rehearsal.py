"""Plays a resource's role on a stage, run after run, until it would be ready."""

from collections.abc import Callable, Iterable
from typing import Any

from awx_operator.cli.preview.role import PLANS, Task, tasks
from awx_operator.cli.preview.stage import Stage, merge_patched
from awx_operator.core.findings import Finding, Stalled, warning
from awx_operator.core.objects import Object, name_of
from awx_operator.spec.environment import Environment

# An install takes three. Only a wait for something outside the role lasts longer.
_MOST_RUNS = 12


def rehearse(
    resources: Iterable[Object], stage: Stage, environment_of: Callable[[Object], Environment]
) -> list[Finding]:
    """The warnings, and whatever would keep a resource from being ready. The effects are on the stage."""
    placed = [stage.put(resource) for resource in resources]
    findings = []
    for kind in PLANS:
        for resource in (item for item in placed if item["kind"] == kind):
            found = _Rehearsal(resource, stage, environment_of(resource)).play()
            subject = f"{kind} {name_of(resource)}"
            findings += [Finding(item.reason, f"{subject}: {item.message}", item.severity) for item in found]
    return findings


class _Rehearsal:
    def __init__(self, resource: Object, stage: Stage, environment: Environment) -> None:
        self._resource, self._stage, self._environment = resource, stage, environment
        self._role, self._plan = PLANS[resource["kind"]]
        self._warnings: list[Finding] = []

    def play(self) -> list[Finding]:
        obstacles: list[Finding] = []
        for _ in range(_MOST_RUNS):
            before = [effect.after for effect in self._stage.effects.values()]
            try:
                obstacles = self._run()
            except Stalled as problem:
                obstacles = [problem.finding]
            at_rest = before == [effect.after for effect in self._stage.effects.values()]
            if not obstacles or at_rest or any(item.severity == "stalled" for item in obstacles):
                break
        return [*dict.fromkeys(self._warnings), *obstacles]

    def _run(self) -> list[Finding]:
        for task in tasks(self._role):
            resource = self._stage.current(self._resource)
            assert resource
            plan = self._plan(resource, self._stage, self._environment)
            results = [getattr(plan, step)() for step in task.steps]
            if task.action == "status":
                self._stage.put(merge_patched(resource, {"status": results[0]}))
            elif obstacles := self._perform(task, [item for result in results for item in result]):
                return obstacles
        return []

    def _perform(self, task: Task, items: list[Any]) -> list[Finding]:
        if task.action == "wait":
            self._warnings += [item for item in items if item.severity == "warning"]
            return [item for item in items if item.severity != "warning"]
        for change in items:
            try:
                self._stage.make(change, self._resource)
            except Stalled as problem:
                if not task.may_fail:
                    raise
                self._warnings.append(warning(problem.finding.reason, str(problem)))
        return []
