"""The AWXBackupSchedule resource."""

from datetime import UTC, datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator

from awx_operator.spec.backup import BackupOptions, OfAWX
from awx_operator.spec.base import Model, Positive
from awx_operator.spec.drill import DrillOptions
from awx_operator.spec.upgrades import duration
from awx_operator.spec.values import matching

_MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_Period = Annotated[str, matching(r"([1-9]\d{0,4}[mhdw]){1,4}", "a time such as 36h, 5d or 4w")]


def _cron(text: str) -> str:
    line = _MACROS.get(text.strip().lower(), " ".join(text.split()))
    if len(line.split()) != 5:
        raise ValueError(f"{text[:80]!r} needs five fields (minute, hour, day, month, weekday), or @daily")
    try:
        next(CronSim(line, datetime(2000, 1, 1, tzinfo=UTC)))
    except (CronSimError, ValueError) as error:
        raise ValueError(f"{text[:80]!r} is not a cron line: {str(error).lower()}") from None
    except StopIteration:
        raise ValueError(f"{text[:80]!r} never comes") from None
    return line


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name[:80]!r} is not a time zone such as Europe/Berlin") from None


class ScheduleSpec(OfAWX):
    """Makes an AWXBackup at set times, drills some, and deletes old ones."""

    schedule: Annotated[str, AfterValidator(_cron)]
    """When, as a cron line of five fields, or `@hourly`, `@daily`, `@weekly` or `@monthly`."""
    time_zone: Annotated[str, AfterValidator(_zone)] = "UTC"
    """The zone in which `schedule` is read."""
    suspend: bool = False
    """Make no backup or drill, and delete none."""
    keep_count: Positive | None = None
    """Delete the good backups beyond so many. Default: no limit."""
    keep_for: _Period = ""
    """Delete those that are older, as in `5d`. The newest good and the newest proven backup always stay.
    Default: no limit."""
    backup: BackupOptions = BackupOptions()
    """The other fields of each AWXBackup."""
    drill_every: _Period = ""
    """Drill the newest good backup so often, as in `1w`. Default: never."""
    drill: DrillOptions = DrillOptions()
    """The other fields of each AWXDrill."""

    @property
    def longest_age(self) -> timedelta:
        return duration(self.keep_for) or timedelta.max

    def time_after(self, moment: datetime) -> datetime:
        times = CronSim(self.schedule, moment.astimezone(ZoneInfo(self.time_zone)))
        # In the hour that a change of clocks repeats, cron's next time may lie in the first pass.
        return next(time for time in (local.astimezone(UTC) for local in times) if time > moment)

    def time_up_to(self, moment: datetime) -> datetime:
        start = (moment + timedelta(seconds=1)).astimezone(ZoneInfo(self.time_zone))
        times = CronSim(self.schedule, start, reverse=True)
        return next(time for time in (local.astimezone(UTC) for local in times) if time <= moment)


class ScheduleStatus(Model):
    lastBackup: str = ""
    """The newest good AWXBackup."""
    lastSuccessTime: str = ""
    """When that one ended."""
    lastScheduleTime: str = ""
    """The last time for which a backup was started."""
    nextScheduleTime: str = ""
    """The next one."""
    dueTime: str = ""
    """The first time that has no good backup yet. In the past, it tells how overdue one is."""
    lastProvenBackup: str = ""
    """The newest AWXBackup that has passed a drill."""
    lastProofTime: str = ""
    """When it passed."""
    lastProofSeconds: int = 0
    """How long that drill took."""
    proofDueTime: str = ""
    """With `drill_every`, when the next drill is due. In the past, it tells how overdue a proof is."""
