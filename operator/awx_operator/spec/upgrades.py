"""AWX fields: how a change treats running jobs, and its way back."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator

from awx_operator.spec.backup import BackupOptions
from awx_operator.spec.base import Model
from awx_operator.spec.values import matching

DURATION = r"([0-9]{1,5}[smhd]){1,4}"
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_AMOUNT_AND_UNIT = re.compile(r"(\d+)([a-z])")


def duration(text: str) -> timedelta:
    parts = _AMOUNT_AND_UNIT.findall(text)
    return sum((timedelta(**{_UNITS[unit]: int(count)}) for count, unit in parts), timedelta())


def _able_to_end(options: BackupOptions) -> BackupOptions:
    """Else that would show only once AWX is stopped."""
    if options.is_bucket_undecided:
        raise ValueError("its s3 needs encryption_secret, or `encryption: none`")
    return options


class Upgrades(Model):
    """Changes and upgrades"""

    upgrade_drain_timeout: Annotated[str, matching(DURATION, "a time such as 90s, 30m or 2h")] = "1h"
    """How long a change holds new jobs while it waits for the running ones. It is then put off until no job
    runs."""
    upgrade_backup: bool = True
    """Back up before an upgrade of AWX or a rotation of its key. Without that, a failed upgrade is not rolled
    back."""
    upgrade_backup_options: Annotated[BackupOptions, AfterValidator(_able_to_end)] = BackupOptions()
    """The other fields of those AWXBackups, such as `backup_pvc`."""
