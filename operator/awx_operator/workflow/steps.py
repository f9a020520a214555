"""How a role's steps are declared and carried out. The roles, `render` and `diff` all go through here."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol, TypeVar

from awx_operator.core.changes import Change
from awx_operator.core.cluster import Cluster
from awx_operator.core.findings import Condition, Finding, Stalled
from awx_operator.core.objects import Object
from awx_operator.instance.mode import Mode
from awx_operator.spec.environment import Environment
from awx_operator.workflow.hooks import Hook


@dataclass(frozen=True)
class StepResult:
    """All of it is carried out, in this order. A finding that is no warning ends the run."""

    changes: Sequence[Change] = ()
    status: Object = field(default_factory=dict)
    findings: Sequence[Finding] = ()
    conditions: Sequence[Condition] = ()
    next_run_within: float | None = None
    # The changes are only put to the API server, in a dry run.
    is_trial: bool = False
    # What to do instead when the API server refuses a change, given its words. None lets the task fail.
    if_refused: Callable[[str], "StepResult | None"] | None = None
    # The step goes on once it can see its changes, as after taking the lock.
    again: bool = False
    hook: Hook | None = None
    ends_role: bool = False


# Of one step: enough to pass through every phase of an operation that has nothing to wait for.
_MOST_ROUNDS = 10
Method = TypeVar("Method", bound=Callable[[Any], StepResult])
_MODES: dict[Callable[[Any], StepResult], tuple[Mode, ...]] = {}


def step(*modes: Mode) -> Callable[[Method], Method]:
    """Registers a method of a plan. With modes, it does nothing in any other. It may raise Stalled."""

    def register(method: Method) -> Method:
        _MODES[method] = modes
        return method

    return register


class Plan:
    """A resource's steps, over one view of the cluster."""

    # By name, in the order in which they are written.
    steps: ClassVar[dict[str, tuple[Mode, ...]]] = {}
    # The points for which whoever deploys the operator has tasks.
    hooked: Collection[str] = ()

    def __init_subclass__(cls) -> None:
        methods = {name: item for name, item in vars(cls).items() if callable(item)}
        cls.steps = cls.steps | {name: _MODES[item] for name, item in methods.items() if item in _MODES}

    def __init__(self, resource: Object, cluster: Cluster, environment: Environment) -> None:
        self._resource, self._cluster, self._environment = resource, cluster, environment

    def take(self, name: str) -> StepResult:
        """Raises Stalled."""
        modes = self.steps[name]
        result: StepResult = getattr(self, name)() if not modes or self.is_in(modes) else StepResult()
        return result

    def is_in(self, modes: Collection[Mode]) -> bool:
        raise NotImplementedError


class Refused(Exception):
    """The API server would not make a change."""


class Effector(Protocol):
    def apply(self, changes: Sequence[Change], *, is_trial: bool) -> bool:
        """Whether anything was written. Raises Refused."""

    def set_status(self, fields: Object, conditions: Sequence[Condition]) -> None: ...

    def report(self, findings: Sequence[Finding], next_run_within: float | None) -> None: ...

    @property
    def has_ended(self) -> bool:
        """The run must go no further."""


class Walk:
    """Takes steps in turn. After any write the cluster is read anew, so none acts on an outdated view."""

    def __init__(self, new_plan: Callable[[], Plan], effector: Effector) -> None:
        self._new_plan, self._effector = new_plan, effector
        self._plan: Plan | None = None
        self.hook: Hook | None = None
        self.ends_role = False

    def through(self, names: Iterable[str]) -> None:
        """Raises Refused."""
        for name in names:
            for _ in range(_MOST_ROUNDS):
                if self._is_over:
                    return
                result = self._result_of(name)
                self._carry_out(result)
                if not result.again:
                    break

    @property
    def _is_over(self) -> bool:
        return self.ends_role or self._effector.has_ended

    def _result_of(self, name: str) -> StepResult:
        try:
            self._plan = self._plan or self._new_plan()
            return self._plan.take(name)
        except Stalled as problem:
            return StepResult(findings=[problem.finding])

    def _carry_out(self, result: StepResult) -> None:
        for batch in [[change] for change in result.changes] if result.if_refused else [result.changes]:
            if batch and not self._is_over:
                self._apply(batch, result)
        if self._is_over:
            return
        if result.status or result.conditions:
            self._effector.set_status(result.status, result.conditions)
        if result.findings or result.next_run_within:
            self._effector.report(result.findings, result.next_run_within)
        self.hook, self.ends_role = result.hook or self.hook, result.ends_role

    def _apply(self, changes: Sequence[Change], result: StepResult) -> None:
        try:
            if self._effector.apply(changes, is_trial=result.is_trial) or result.again:
                self._plan = None
        except Refused as refusal:
            instead = result.if_refused and result.if_refused(str(refusal))
            if instead is None:
                raise
            self._carry_out(instead)
