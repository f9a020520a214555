"""Takes a change through its phases, and says what the installer's other steps may do meanwhile."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from awx_operator.controllers.awx.change.offline import Offline
from awx_operator.controllers.awx.change.turns import Turn
from awx_operator.core.findings import Finding, stalled
from awx_operator.instance.course import Purpose
from awx_operator.instance.mode import Mode
from awx_operator.instance.phases import Changing
from awx_operator.workflow.steps import StepResult

_C = Changing
_TURNS: dict[Changing, Callable[[Offline], Turn]] = {
    _C.NONE: Offline.at_rest,
    _C.CHECKING: Offline.checking,
    _C.DRAINING: Offline.draining,
    _C.APPLYING: Offline.applying,
    _C.HALTED: Offline.halted,
    _C.STOPPING: Offline.stopping_awx,
    _C.BACKING_UP: Offline.backing_up,
    _C.WORKING: Offline.working,
    _C.PROVING: Offline.proving,
    _C.ROLLING_BACK: Offline.rolling_back,
    _C.RESUMING: Offline.resuming,
}
_WITHOUT_GUARD = (_C.NONE, _C.CHECKING, _C.HALTED, _C.ROLLING_BACK)
_STARTING_PODS = (_C.APPLYING, _C.PROVING, _C.RESUMING)


@dataclass(frozen=True)
class Conduct(Offline):
    def advance(self) -> StepResult:
        turn, course, instance = self._turn, self.course, self.awx.instance
        if turn.state:
            return StepResult([*turn.changes, turn.state.save(instance)], again=True)
        guards = course.phase not in _WITHOUT_GUARD and not self._is_suspended
        changes = [
            *(self.guard.keeping() if guards else self.guard.ending()),
            *(self.stopping.around(self.awx.state, may_stop=self.may_stop) if course.phase else []),
            *self.move.tidying(),
            *turn.changes,
        ]
        return StepResult(changes, again=turn.again)

    def findings_before_pods(self) -> list[Finding]:
        is_stop = self.course.purpose is Purpose.STOP
        return [] if self.course.phase in _STARTING_PODS and not is_stop else list(self._turn.findings)

    def findings_after_pods(self) -> list[Finding]:
        state = self.awx.state
        if self.course.phase:
            return list(self._turn.findings) or [Finding("RollingOut", "The change goes on", at_most=1)]
        wish = self.awx.wish
        setbacks = (
            (state.key_setback, self.awx.key_wish),
            (state.setback, wish),
            (state.postgres_setback, wish),
        )
        return [stalled(item.reason, item.message) for item, asked in setbacks if item.wish == asked]

    @property
    def may_stop(self) -> bool:
        phase = self.course.phase
        if phase is _C.APPLYING:
            return self.course.purpose is Purpose.STOP
        if phase is _C.STOPPING:
            return not self.is_undrained
        is_stopped = self.course.has_stopped_awx or phase is _C.PROVING or bool(self.awx.state.paused)
        return is_stopped or not self.pods.working

    @property
    def may_change_database(self) -> bool:
        if not self.needs.database_restart:
            return True
        if self.course.phase is _C.APPLYING:
            return self.is_clear
        return self.course.phase in (_C.NONE, _C.RESUMING) and not self.pods.working

    @property
    def may_configure(self) -> bool:
        """A task container that restarts reads these anew, so they change only with its pod."""
        phase = self.course.phase
        if phase in (_C.WORKING, _C.PROVING, _C.RESUMING):
            return True
        # What is there may be the mistake that halted the rollout, and the guard reads it too.
        if self.pods.is_halted and not self.needs.upgrade:
            return True
        if phase not in (_C.NONE, _C.APPLYING) or self.needs.upgrade:
            return False
        return phase is _C.APPLYING or not self._disturbs_task_pods

    @property
    def may_migrate(self) -> bool:
        phase = self.course.phase
        if phase is _C.WORKING:
            is_its_work = self.course.purpose is Purpose.UPGRADE or not self.needs.upgrade
            return is_its_work and not self.diagnosis.database_user(self.awx.instance, [])
        # Until the settings are written, a Job would reach the database that AWX is about to leave.
        is_misled = not self.work.is_migrated and self.pods.working and self.needs.other_login
        return not (self.needs.upgrade or self.course.has_stopped_awx or is_misled)

    @property
    def may_deploy(self) -> bool:
        phase = self.course.phase
        if phase is _C.APPLYING:
            return not self._disturbs_task_pods or (self.work.server_runs and self.is_clear)
        if phase is _C.RESUMING:
            return bool(not self.awx.state.paused or self.guard.identity or self.guard.trouble)
        if phase is _C.PROVING:
            return self.guard.identity == self.course.guard
        return phase is _C.NONE and not self._disturbs_task_pods

    @property
    def _disturbs_task_pods(self) -> bool:
        return (self.needs.task_restart or self.pods.is_halted) and bool(self.pods.working)

    @property
    def _is_suspended(self) -> bool:
        """A pause, or somebody's restore, has come upon an AWX that is stopped for work."""
        course = self.course
        is_offline = course.has_stopped_awx and course.phase is not _C.ROLLING_BACK
        is_to_start = course.phase is _C.PROVING or (course.starts_awx and bool(self.awx.state.paused))
        return (is_offline or is_to_start) and (self.awx.is_held or self.awx.mode is Mode.IDLE)

    @cached_property
    def _turn(self) -> Turn:
        course = self.course
        # The time does not count while nothing can be done, nor while a roll-back's restore ran.
        if course.phase and bool(course.since) is self._is_suspended:
            timed = course.model_copy(update={"since": 0 if course.since else self.now})
            return Turn(state=replace(self.awx.state, change=timed))
        return Turn() if self._is_suspended else _TURNS[course.phase](self)
