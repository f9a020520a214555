"""The part of an instance's state that tells how far a change is, and how the last one failed."""

from enum import StrEnum
from typing import Self

from awx_operator.instance.phases import CHANGE, ChangeEvent, Changing
from awx_operator.spec.base import Model


class Purpose(StrEnum):
    NONE = ""
    RESTART = "restart"  # of the task pods or the managed database
    STOP = "stop"  # for idle_deployment, a restore, or the copy from PostgreSQL 13 or 12
    UPGRADE = "upgrade"
    KEY = "key"
    POSTGRES = "postgres"  # the data moves to a newer version

    @property
    def is_work(self) -> bool:
        """It changes the data, so AWX is stopped and backed up for it."""
        return self in (Purpose.UPGRADE, Purpose.KEY, Purpose.POSTGRES)


class Course(Model):
    phase: Changing = Changing.NONE
    purpose: Purpose = Purpose.NONE
    began: int = (
        0  # in seconds since 1970, as the next two; also names the change, its backup and its restore
    )
    since: int = 0  # when the phase began
    patient_until: int = 0  # if set, jobs are held from then on only if none runs
    wish: str = ""  # a checksum of what was asked for
    is_forced: bool = False  # running jobs are not waited for
    restarts_database: bool = False
    image: str = ""  # the one whose schema the data had
    postgres: int = 0  # the version to which the data is to move
    has_data: bool = True  # or else the database is empty, and there is nothing to back up
    rests: bool = False  # halted without having replaced a pod
    backup: str = ""  # the AWXBackup that is the way back
    retries: int = 0  # of that backup's restore
    guard: str = ""  # the uid of the Job that has held jobs since the new version was started

    def on(self, event: ChangeEvent, now: int, **changes: object) -> Self:
        phase = CHANGE.after(self.phase, event)
        return self.model_copy(update={"phase": phase, "since": now, **changes}) if phase else type(self)()

    @property
    def has_stopped_awx(self) -> bool:
        return self.phase in (Changing.STOPPING, Changing.BACKING_UP, Changing.WORKING, Changing.ROLLING_BACK)

    @property
    def starts_awx(self) -> bool:
        return self.phase in (Changing.PROVING, Changing.RESUMING)


class Setback(Model):
    """Why a change was given up. It is not tried again while the wish is the same."""

    reason: str = ""
    message: str = ""
    wish: str = ""
    image: str = ""  # after an upgrade, the one to run in place of the spec's

    def __bool__(self) -> bool:
        return bool(self.reason)
