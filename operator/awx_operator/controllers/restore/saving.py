"""The backup that a restore takes of what it is about to replace, once AWX has stopped."""

import re
from dataclasses import dataclass
from functools import cached_property

from awx_operator.archive import safety
from awx_operator.archive.record import result_of
from awx_operator.archive.safety import UNDER_ANNOTATION, Occasion
from awx_operator.core.changes import Change, create
from awx_operator.core.cluster import read_one
from awx_operator.core.findings import Finding, stalled
from awx_operator.core.objects import Object, present
from awx_operator.diagnosis.workloads import Diagnosis
from awx_operator.instance.lock import Lock
from awx_operator.manifests.operation_pods import Place
from awx_operator.manifests.parts import shortened
from awx_operator.spec.backup import restore_options

# The very reason for many a restore.
_UNREADABLE = re.compile(
    r"pg_dump: error: (Dumping|query failed|invalid|missing|failed sanity)"
    r"|The dump has no django_migrations|could not read AWX's migrations"
)


@dataclass(frozen=True)
class Saving:
    lock: Lock
    given: Object  # the restore's spec
    place: Place
    diagnosis: Diagnosis

    @property
    def name(self) -> str:
        return shortened(self.lock.awx, f"-before-restore-{self.lock.ticket[:8]}")

    def starting(self) -> Change:
        options = restore_options(self.given) | present(
            backup_pvc=self.place.claim, encryption_secret=self.place.encryption_secret
        )
        backup = safety.safety_backup(self.name, self.lock.awx, Occasion.RESTORE, options)
        backup["metadata"]["annotations"] = {UNDER_ANNOTATION: self.lock.ticket}
        return create(backup, owned=False)

    @property
    def is_over(self) -> bool:
        """A flawed backup will do, since it holds all that there is."""
        return bool(self._backup and result_of(self._backup)) or self.is_impossible

    @property
    def is_impossible(self) -> bool:
        return bool(self._stall and _UNREADABLE.search(self._stall.message))

    @property
    def failure(self) -> Finding | None:
        stall = None if self.is_over else self._stall
        if not stall or stall.reason == "DatabaseUnreachable":
            return None
        problem = f"What this would replace cannot be backed up: {stall.message.rstrip('.')}"
        return stalled(stall.reason, f"{problem}. To restore without that, set backup_first to false")

    def tidying(self) -> list[Change]:
        backup = self._backup
        if backup and not result_of(backup):
            return safety.discarding(backup)
        return safety.pruning(self.diagnosis.cluster, self.lock.awx, Occasion.RESTORE)

    @cached_property
    def _backup(self) -> Object | None:
        return read_one(self.diagnosis.cluster, "AWXBackup", self.name)

    @cached_property
    def _stall(self) -> Finding | None:
        return safety.stall_of(self._backup, self.diagnosis) if self._backup else None
