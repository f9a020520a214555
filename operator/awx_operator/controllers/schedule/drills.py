"""The drills of a schedule. They are its own, and go with it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from awx_operator.archive.proof import Proof, proven_at
from awx_operator.archive.record import is_good
from awx_operator.core.changes import Change, create, remove
from awx_operator.core.cluster import Cluster, labelled
from awx_operator.core.findings import Finding
from awx_operator.core.objects import (
    Object,
    condition,
    created_at,
    is_terminating,
    manifest,
    name_of,
    timestamp,
)
from awx_operator.diagnosis.resources import trouble_of
from awx_operator.manifests.parts import shortened
from awx_operator.spec.backup import WorkOptions, restore_options
from awx_operator.spec.schedule import ScheduleSpec
from awx_operator.spec.upgrades import duration

_KEPT = 2


def _has_ended(drill: Object) -> bool:
    return bool(drill.get("status", {}).get("completionTime"))


@dataclass(frozen=True)
class Drills:
    schedule: Object
    spec: ScheduleSpec
    backups: list[Object]  # newest first
    labels: Mapping[str, str]
    cluster: Cluster

    @cached_property
    def last_proven(self) -> Object | None:
        return next(filter(proven_at, self.backups), None)

    @cached_property
    def due(self) -> datetime | None:
        if not self.spec.drill_every or self.spec.suspend:
            return None
        if last := self.last_proven and proven_at(self.last_proven):
            return last + duration(self.spec.drill_every)
        return self.spec.time_after(created_at(self.schedule))

    def changes(self, now: datetime) -> list[Change]:
        """After a drill that fails or cannot run, each new backup gets one until one passes."""
        if self.spec.suspend:
            return []
        # An unfinished one keeps its backup from being deleted, and may hold a volume.
        changes = [
            remove(old)
            for place, old in enumerate(self._all)
            if place >= _KEPT or (place and not _has_ended(old))
        ]
        good = next(filter(is_good, self.backups), None)
        is_busy = any(not _has_ended(last) and not condition(last, "Stalled") for last in self._all[:1])
        if not self.due or now < self.due or not good or is_busy:
            return changes
        if any(
            last["spec"].get("backup_name") == name_of(good) and trouble_of(last) for last in self._all[:1]
        ):
            return changes
        given = self.schedule["spec"]
        spec = restore_options(given.get("backup") or {}, WorkOptions) | (given.get("drill") or {})
        spec |= {"deployment_name": self.spec.deployment_name, "backup_name": name_of(good)}
        # The same in every run until there is a newer backup or proof, so that none is made twice.
        name = shortened(name_of(good), self.due.strftime("-drill-%m%d-%H%M"))
        return [*changes, create(manifest("AWXDrill", name, self.labels, spec=spec))]

    def status(self) -> Object:
        proof = self.last_proven and Proof.on(self.last_proven)
        return {
            "lastProvenBackup": proof.of if proof else None,
            "lastProofTime": timestamp(proof.time) if proof else None,
            "lastProofSeconds": proof.seconds if proof else None,
            "proofDueTime": self.due and timestamp(self.due),
        }

    def trouble(self) -> Finding | None:
        """Of the last drill, until a later one has proven a backup, perhaps by hand."""
        last = self._all[0] if self._all and self.spec.drill_every else None
        proven = self.last_proven and proven_at(self.last_proven)
        return trouble_of(last) if last and not (proven and proven > created_at(last)) else None

    @cached_property
    def _all(self) -> list[Object]:
        """Newest first."""
        found = self.cluster.read([labelled("AWXDrill", self.labels)])[0]
        return sorted((item for item in found if not is_terminating(item)), key=created_at, reverse=True)
