"""What people ask of an AWX by annotations, which also work under upstream's CRD."""

import re
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from typing import Self

from pydantic import ValidationError

from awx_operator.core.findings import InvalidSpec
from awx_operator.core.objects import Object, annotation
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.base import Model
from awx_operator.spec.database import BUILT_MAJORS
from awx_operator.spec.upgrades import DURATION, duration

HOLD = "awx.ansible.com/hold"
COPY_OF = "awx.ansible.com/copy-of"
# Its value names one change, so that an annotation which stays in git forces no later one.
FORCE = "awx.ansible.com/force"
RETRY = "awx.ansible.com/retry"
DRAIN_TIMEOUT = "awx.ansible.com/upgrade-drain-timeout"
UPGRADE_BACKUP = "awx.ansible.com/upgrade-backup"
POSTGRES_VERSION = "awx.ansible.com/postgres-version"
HEALTH_CHECKS = "awx.ansible.com/health-checks"


class Hold(StrEnum):
    NONE = ""
    SCHEDULES = "schedules"  # only people start jobs
    ALL = "all"


class Rotatable(StrEnum):
    ADMIN_PASSWORD = "admin-password"
    DATABASE_PASSWORD = "database-password"
    SECRET_KEY = "secret-key"

    @property
    def annotation(self) -> str:
        """Each new value asks for one rotation."""
        return f"awx.ansible.com/rotate-{self}"


class CopyOf(Model):
    """Written by a restore into any other instance than the backup's."""

    namespace: str = ""
    name: str = ""
    addresses: list[str] = []  # the original's host names, node port and load balancer's address
    released: bool = False


@dataclass(frozen=True)
class Annotations:
    hold: Hold
    copy_of: CopyOf | None
    drain_timeout: timedelta
    backs_up: bool
    postgres_version: int  # 0 if none is asked for
    checks_health: bool

    @classmethod
    def read(cls, awx: Object, spec: AWXSpec) -> Self:
        """Raises Stalled."""

        def value(key: str, pattern: str, expected: str) -> str:
            given = annotation(awx, key).strip().lower()
            if given and not re.fullmatch(pattern, given):
                raise InvalidSpec(f"annotation {key}", f"give {expected}, or remove it")
            return given

        try:
            copy_of = CopyOf.model_validate_json(text) if (text := annotation(awx, COPY_OF)) else None
        except ValidationError:
            raise InvalidSpec(f"annotation {COPY_OF}", "it was edited; put it back, or remove it") from None
        timeout = value(DRAIN_TIMEOUT, DURATION, "a time such as 90s, 30m or 2h")
        backs_up = value(UPGRADE_BACKUP, "true|false", "`true` or `false`")
        majors = list(map(str, BUILT_MAJORS))
        version = value(POSTGRES_VERSION, "|".join(majors), f"one of {', '.join(majors)}")
        return cls(
            Hold(value(HOLD, "all|schedules", "`all` or `schedules`")),
            copy_of,
            duration(timeout or spec.upgrade_drain_timeout),
            backs_up == "true" if backs_up else spec.upgrade_backup,
            int(version or spec.postgres_version or 0),
            value(HEALTH_CHECKS, "true|false", "`true` or `false`") != "false",
        )

    @property
    def is_quiet_copy(self) -> bool:
        return bool(self.hold and self.copy_of and not self.copy_of.released)


def is_quiet_copy(awx: Object) -> bool:
    """Raises Stalled."""
    return Annotations.read(awx, AWXSpec()).is_quiet_copy
