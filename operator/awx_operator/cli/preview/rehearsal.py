"""Takes a resource's steps on a stage, run after run, until it would be ready."""

from collections.abc import Callable, Iterable, Sequence

from ansible_operator.apply.manifests import merge_patched
from awx_operator.cli.preview.stage import Stage
from awx_operator.controllers.awx.installer import Installer
from awx_operator.controllers.mesh_ingress.steps import MeshIngress
from awx_operator.core.changes import Change
from awx_operator.core.findings import Condition, Finding, Stalled
from awx_operator.core.objects import Object, name_of
from awx_operator.spec.environment import Environment
from awx_operator.workflow.steps import Plan, Refused, Walk

# In the order in which they depend on each other.
PLANS: dict[str, type[Plan]] = {"AWX": Installer, "AWXMeshIngress": MeshIngress}
# Only a wait for something outside the role lasts longer.
_MOST_RUNS = 16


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
        self._plan = PLANS[resource["kind"]]
        self._warnings: list[Finding] = []
        self._obstacles: list[Finding] = []

    def play(self) -> list[Finding]:
        for _ in range(_MOST_RUNS):
            before, self._obstacles = self._objects(), []
            try:
                Walk(self._new_plan, self).through(self._plan.steps)
            except Refused as refusal:
                assert isinstance(refusal.__cause__, Stalled)
                self._obstacles = [refusal.__cause__.finding]
            is_stalled = any(item.severity == "stalled" for item in self._obstacles)
            if not self._obstacles or is_stalled or before == self._objects():
                break
        return [*dict.fromkeys(self._warnings), *self._obstacles]

    def apply(self, changes: Sequence[Change], *, is_trial: bool) -> bool:
        """A stage's ground tries every change, so it needs no trial."""
        before = self._objects()
        try:
            for change in [] if is_trial else changes:
                self._stage.make(change, self._resource)
        except Stalled as problem:
            raise Refused(str(problem)) from problem
        return before != self._objects()

    def set_status(self, fields: Object, conditions: Sequence[Condition]) -> None:
        self._stage.put(merge_patched(self._current, {"status": fields}))

    def report(self, findings: Sequence[Finding], next_run_within: float | None) -> None:
        self._warnings += [item for item in findings if item.severity == "warning"]
        self._obstacles = [item for item in findings if item.severity != "warning"]

    @property
    def has_ended(self) -> bool:
        return bool(self._obstacles)

    def _new_plan(self) -> Plan:
        return self._plan(self._current, self._stage, self._environment)

    @property
    def _current(self) -> Object:
        resource = self._stage.current(self._resource)
        assert resource
        return resource

    def _objects(self) -> list[Object | None]:
        return [effect.after for effect in self._stage.effects.values()]
