"""What the phases of a change share: their parts, and the two things that a phase can come to."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from awx_operator.controllers.awx.change.guard import Guard
from awx_operator.controllers.awx.change.key_rotation import KeyRotation
from awx_operator.controllers.awx.change.needs import Needs
from awx_operator.controllers.awx.change.postgres_move import PostgresMove
from awx_operator.controllers.awx.change.task_pods import TaskPods
from awx_operator.controllers.awx.change.way_back import WayBack
from awx_operator.controllers.awx.database_work import DatabaseWork
from awx_operator.controllers.awx.stopping import Stopping
from awx_operator.core.changes import Change
from awx_operator.core.findings import Finding
from awx_operator.core.objects import annotation
from awx_operator.diagnosis.workloads import Diagnosis
from awx_operator.instance.course import Course, Purpose
from awx_operator.instance.mode import Mode
from awx_operator.instance.phases import ChangeEvent
from awx_operator.instance.situation import Situation
from awx_operator.instance.state import State
from awx_operator.manifests.parts import checksum
from awx_operator.spec.annotations import FORCE


@dataclass(frozen=True)
class Turn:
    """Changes to make, and either the state of the next phase, or why this one lasts."""

    changes: Sequence[Change] = ()
    findings: Sequence[Finding] = ()
    state: State | None = None
    again: bool = False  # once its changes can be seen, it has more to do


@dataclass(frozen=True)
class Turns:
    awx: Situation
    diagnosis: Diagnosis
    needs: Needs
    work: DatabaseWork
    stopping: Stopping
    now: int = field(default_factory=lambda: int(time.time()))

    @property
    def course(self) -> Course:
        return self.awx.state.change

    @cached_property
    def pods(self) -> TaskPods:
        return TaskPods(self.awx, self.diagnosis)

    @cached_property
    def guard(self) -> Guard:
        return Guard(self.awx, self.diagnosis, self.pods)

    @cached_property
    def way_back(self) -> WayBack:
        return WayBack(self.awx, self.diagnosis)

    @cached_property
    def rotation(self) -> KeyRotation:
        return KeyRotation(self.awx, self.diagnosis.cluster)

    @cached_property
    def move(self) -> PostgresMove:
        return PostgresMove(self.awx, self.diagnosis)

    @cached_property
    def wanted(self) -> Purpose:
        """The first thing to do. Without a task pod at work, a restart or a stop needs no care."""
        awx, needs = self.awx, self.needs
        if self.stopping.is_wanted:
            return Purpose.STOP if self.pods.working and not awx.state.paused else Purpose.NONE
        if awx.mode is not Mode.SERVING:
            return Purpose.NONE
        # Before an upgrade, whose checks may take any time.
        if (needs.database_restart or awx.state.hold != awx.asked.hold) and self.pods.working:
            return Purpose.RESTART
        if needs.upgrade:
            return Purpose.UPGRADE
        if self.rotation.is_wanted and awx.state.key_setback.wish != awx.key_wish:
            return Purpose.KEY
        # Its switch would count as a new wish, and so start a failed upgrade again.
        may_move = self.work.is_migrated and not awx.state.setback
        if self.move.target and may_move and awx.state.postgres_setback.wish != awx.wish:
            return Purpose.POSTGRES
        restarts = (needs.task_restart or self.pods.is_halted) and not self.work.check.is_due
        return Purpose.RESTART if restarts and self.pods.working else Purpose.NONE

    def on(self, event: ChangeEvent, *changes: Change, state: State | None = None, **course: object) -> Turn:
        moved = self.course.on(event, self.now, **course)
        return Turn(changes, state=replace(state or self.awx.state, change=moved))

    def has_lasted(self, seconds: int) -> bool:
        return self.now - self.course.since > seconds

    @property
    def is_forced(self) -> bool:
        return annotation(self.awx.resource, FORCE).strip() == self._token

    @property
    def forcing(self) -> str:
        return f"annotate the AWX with {FORCE}={self._token}"

    @property
    def _token(self) -> str:
        # With a letter first, YAML does not take it for a number.
        return f"c{checksum(self.course.began, self.course.phase)[:7]}"
