"""The last steps of the restore role: the switch to what was loaded, and the result.

A restore checks, stops AWX, loads, and switches. What it leaves, the installer settles: see instance/lock.py.
"""

from datetime import UTC, datetime
from functools import cached_property

from awx_operator.archive import restore_ledger
from awx_operator.controllers.restore.loading import Load
from awx_operator.controllers.restore.target import GIVEN_ANNOTATION
from awx_operator.core.changes import amend
from awx_operator.core.cluster import read_one
from awx_operator.core.findings import waiting, warning
from awx_operator.core.objects import Object, annotation, present, timestamp
from awx_operator.instance.lock import AWAITS_ANNOTATION, RESTORED_ANNOTATION
from awx_operator.instance.phases import (
    RestoreEvent,
    Restoring,
)
from awx_operator.instance.survey import has_usable_name
from awx_operator.spec.backup import RestoreStatus
from awx_operator.workflow.hooks import Hook, Point
from awx_operator.workflow.steps import StepResult, step


class Restore(Load):
    @step()
    def conclusion(self) -> StepResult:
        """Asks nothing of the spec, so that the instance is handed back whatever is wrong with that."""
        lock = self._own_lock
        if self._result:
            record = (
                []
                if self._record.get("status")
                else [self._recording(status=self._result, **self._hook_note)]
            )
            if has_usable_name({"metadata": {"name": self._awx_name}}):
                record += restore_ledger.entering_finished(self._cluster, self._awx_name, self._resource)
            return StepResult(
                [*record, *([lock.on(RestoreEvent.COMMITTED)] if lock else []), *self._tidying()]
            )
        if self._failure or (lock and lock.source != self._source) or self._has_moved:
            ending = [*self._saving_under(lock).tidying(), lock.on(RestoreEvent.ABORTED)] if lock else []
            return StepResult([*ending, *self._tidying()])
        return StepResult()

    @step()
    def status(self) -> StepResult:
        """A finished restore never runs again."""
        status = self._result | {"progress": None if self._result else self._progress()}
        return StepResult(status=status, hook=self._hook(), ends_role=bool(self._result))

    @step()
    def companions(self) -> StepResult:
        if not self._own_lock or self._own_lock.phase != Restoring.SWITCHING or self._is_rollback:
            return StepResult()
        changes = self._homecoming.companions(self._cluster, is_copy=bool(self._copy_marks))
        return StepResult(changes, if_refused=_going_without)

    @step()
    def switch(self) -> StepResult:
        if not self._own_lock or self._own_lock.phase != Restoring.SWITCHING or not self._awx_resource:
            return StepResult()
        marks = {RESTORED_ANNOTATION: self._uid, AWAITS_ANNOTATION: None, GIVEN_ANNOTATION: None}
        if self._projects and not self._projects.are_staged:
            return StepResult()
        if self._projects:
            self._projects.put_in_place()
        saved: Object = {"annotations": {}} if self._is_rollback else self._homecoming.marks()
        metadata = saved | {"annotations": saved["annotations"] | marks | self._copy_marks}
        awx = amend(self._awx_resource, metadata=metadata, spec=self._spec_patch())
        entry = restore_ledger.entering(self._cluster, self._awx_name, self._resource)
        return StepResult([*self._plan.switch(), *entry, awx])

    @step()
    def switch_findings(self) -> StepResult:
        """Only reached if something has changed under the switch."""
        return StepResult(findings=[waiting("Restoring", "The switch to the restored data is not made yet")])

    @property
    def _hook_note(self) -> Object:
        """Not for one that an earlier operator has finished."""
        return {"hookIsDue": True} if Point.AFTER_RESTORE in self.hooked and not self._is_recorded else {}

    def _hook(self) -> Hook | None:
        if not self._record.get("hookIsDue") or Point.AFTER_RESTORE not in self.hooked:
            return None
        facts = {"awx": self._awx_name, "status": self._result}
        return Hook(Point.AFTER_RESTORE, facts, self._recording(status=self._result))

    @property
    def _is_recorded(self) -> bool:
        return bool(self._resource.get("status", {}).get("restoreComplete") or self._record.get("status"))

    @cached_property
    def _result(self) -> Object:
        status = self._resource.get("status") or {}
        if status.get("restoreComplete"):
            return {key: status[key] for key in RestoreStatus.model_fields if key in status}
        if self._is_recorded:
            return dict(self._record["status"])
        name = self._own_lock.awx if self._own_lock else self._awx_name
        if not name or annotation(read_one(self._cluster, "AWX", name), RESTORED_ANNOTATION) != self._uid:
            return {}
        return present(
            restoreComplete=True,
            restorePostgres=False if self._given.get("postgres_skip_data") else None,
            completionTime=timestamp(datetime.now(UTC)),
        )


def _going_without(refusal: str) -> StepResult:
    """As when the cluster has only upstream's CRDs."""
    return StepResult(
        findings=[warning("NotRestored", f"A mesh ingress or backup schedule is left out: {refusal}")]
    )
