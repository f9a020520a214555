"""When a schedule makes a backup, and which it deletes."""

from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import islice

from awx_operator.archive.origin import Provenance
from awx_operator.archive.readers import reader_of
from awx_operator.archive.record import has_lost_result, is_good, made_at, result_of
from awx_operator.archive.surroundings import SCHEDULE_LABEL, waiting_for_release
from awx_operator.controllers.schedule.drills import Drills
from awx_operator.core.changes import Change, amend, create, remove
from awx_operator.core.cluster import Cluster, labelled, read_one
from awx_operator.core.findings import InstanceMissing, stalled, warning
from awx_operator.core.objects import (
    Object,
    annotation,
    condition,
    created_at,
    is_terminating,
    manifest,
    name_of,
    timestamp,
)
from awx_operator.diagnosis.resources import trouble_of
from awx_operator.manifests.parts import shortened
from awx_operator.spec.environment import Environment
from awx_operator.spec.parse import parse_spec
from awx_operator.spec.schedule import ScheduleSpec
from awx_operator.workflow.steps import Plan, StepResult, step

_TIME_ANNOTATION = "awx.ansible.com/scheduled-at"
_MOST_DELETIONS_AT_ONCE = 3
_MOST_MARKS_AT_ONCE = 100
# Timers do not follow a clock that is set, or a machine that sleeps.
_LONGEST_SLEEP_SECONDS = 3600
# The schedule in another cluster may be a weekly one, whatever this one has been changed to.
_LEAST_SILENCE = timedelta(days=8)


def _is_at_an_end(backup: Object) -> bool:
    return bool(result_of(backup)) or has_lost_result(backup)


def _scheduled_at(backup: Object) -> str:
    return annotation(backup, _TIME_ANNOTATION) or timestamp(made_at(backup))


def _going_on_without(refusal: str) -> StepResult:
    """As when the cluster lacks the CRD. Old backups must still be deleted."""
    return StepResult(
        findings=[warning("NotDrilled", f"No AWXDrill can be made; is its CRD installed? {refusal}")]
    )


class Schedule(Plan):
    """Its backups have no owner: deleting a schedule must not delete them."""

    def __init__(
        self, resource: Object, cluster: Cluster, environment: Environment, now: datetime | None = None
    ) -> None:
        super().__init__(resource, cluster, environment)
        self._now = now or datetime.now(UTC)
        self._spec, self._warnings = parse_spec(ScheduleSpec, resource)
        self._label = {SCHEDULE_LABEL: shortened(name_of(resource))}

    @step()
    def input_findings(self) -> StepResult:
        if held := waiting_for_release(self._resource, self._awx):
            idle = dict.fromkeys(["nextScheduleTime", "dueTime", "proofDueTime"])
            return StepResult(status=idle, findings=[*self._warnings, *held])
        times = (self._spec.time_after(self._now), self._drills.due)
        to_next = min((time - self._now).total_seconds() for time in times if time and time > self._now)
        return StepResult(findings=self._warnings, next_run_within=min(to_next, _LONGEST_SLEEP_SECONDS))

    @step()
    def marking(self) -> StepResult:
        """Of backups that an earlier version finished, since those are not run again."""
        finished = (Provenance(backup, self._cluster) for backup in self._backups if result_of(backup))
        return StepResult(
            list(islice((change for item in finished for change in item.marking()), _MOST_MARKS_AT_ONCE))
        )

    @step()
    def backup(self) -> StepResult:
        """One for the latest time that has passed, however many were missed."""
        due = self._spec.time_up_to(self._now)
        if self._spec.suspend or not self._awx or due < created_at(self._resource):
            return StepResult()
        is_busy = any(
            not _is_at_an_end(last) and not condition(last, "Stalled") for last in self._backups[:1]
        )
        if timestamp(due) <= self._last_time or is_busy:
            return StepResult()
        given = self._resource["spec"].get("backup") or {}
        own = self._resource["metadata"].get("labels") or {}
        labels = {key: own[key] for key in self._spec.backup.additional_labels if key in own} | self._label
        name = shortened(name_of(self._resource), due.strftime("-%Y%m%d-%H%M"))
        spec = given | {"deployment_name": self._spec.deployment_name}
        new = manifest("AWXBackup", name, labels, {_TIME_ANNOTATION: timestamp(due)}, spec=spec)
        return StepResult([create(new, owned=False)])

    @step()
    def drill(self) -> StepResult:
        return StepResult(self._drills.changes(self._now), if_refused=_going_on_without)

    @step()
    def pruning(self) -> StepResult:
        spec = self._spec
        good = list(filter(is_good, self._backups))
        flawed = [backup for backup in self._backups if _is_at_an_end(backup) and not is_good(backup)]
        expired = [
            backup
            for backups in (good, flawed)
            for place, backup in enumerate(backups)
            if place
            and (place >= (spec.keep_count or len(backups)) or self._now - made_at(backup) > spec.longest_age)
        ]
        # The last but one stays until the last is good: it may lack only its upload.
        expired += [
            backup
            for place, backup in enumerate(self._backups)
            if not _is_at_an_end(backup) and (place > 1 or is_good(self._backups[0]))
        ]
        room = 0 if spec.suspend else max(_MOST_DELETIONS_AT_ONCE - len(self._leaving), 0)
        free = (
            backup
            for backup in reversed(expired)
            if backup is not self._drills.last_proven
            and not reader_of(self._cluster, backup)
            and not self._is_too_early_to_tell(backup)
        )
        return StepResult([change for backup in islice(free, room) for change in self._deletion(backup)])

    @step()
    def status(self) -> StepResult:
        spec, good = self._spec, next(filter(is_good, self._backups), None)
        covered = datetime.fromisoformat(_scheduled_at(good)) if good else created_at(self._resource)
        return StepResult(
            status={
                "lastBackup": good and name_of(good),
                "lastSuccessTime": good and result_of(good)["completionTime"],
                "lastScheduleTime": self._last_time or None,
                "nextScheduleTime": None if spec.suspend else timestamp(spec.time_after(self._now)),
                "dueTime": None if spec.suspend else timestamp(spec.time_after(covered)),
                **self._drills.status(),
            }
        )

    @step()
    def health_findings(self) -> StepResult:
        if self._spec.suspend:
            return StepResult()
        if not self._awx:
            raise InstanceMissing(self._spec.deployment_name)
        stuck = [
            warning("PruningStalled", found.message) for found in map(trouble_of, self._leaving) if found
        ]
        failing = (self._backups and trouble_of(self._backups[0])) or self._drills.trouble()
        return StepResult(findings=[*stuck, *([stalled(failing.reason, failing.message)] if failing else [])])

    @cached_property
    def _all(self) -> list[Object]:
        found = self._cluster.read([labelled("AWXBackup", self._label)])[0]
        ours = [item for item in found if item["spec"].get("deployment_name") == self._spec.deployment_name]
        return sorted(ours, key=_scheduled_at, reverse=True)

    @property
    def _backups(self) -> list[Object]:
        """Newest first."""
        return [backup for backup in self._all if not is_terminating(backup)]

    @property
    def _leaving(self) -> list[Object]:
        return list(filter(is_terminating, self._all))

    @property
    def _last_time(self) -> str:
        recorded = str(self._resource.get("status", {}).get("lastScheduleTime", ""))
        return max([recorded, *map(_scheduled_at, self._all)])

    @cached_property
    def _awx(self) -> Object | None:
        return read_one(self._cluster, "AWX", self._spec.deployment_name)

    @cached_property
    def _drills(self) -> Drills:
        return Drills(self._resource, self._spec, self._backups, self._label, self._cluster)

    @cached_property
    def _silent_since(self) -> datetime:
        """A cluster that has made no backup since this time is taken to be gone."""
        last = self._spec.time_up_to(self._now)
        return min(self._spec.time_up_to(last - timedelta(seconds=1)), self._now - _LEAST_SILENCE)

    def _is_too_early_to_tell(self, backup: Object) -> bool:
        provenance = Provenance(backup, self._cluster)
        is_in_doubt = provenance.is_from_another_cluster and provenance.may_share_files
        return is_in_doubt and created_at(backup) > self._silent_since

    def _deletion(self, backup: Object) -> list[Change]:
        provenance = Provenance(backup, self._cluster)
        return [
            *([provenance.succeeding(self._silent_since)] if provenance.is_from_another_cluster else []),
            amend(backup, spec={"clean_backup_on_delete": True}),
            remove(backup),
        ]
