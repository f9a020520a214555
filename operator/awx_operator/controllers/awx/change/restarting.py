"""The phases in which running jobs are waited for, and pods are replaced or stopped."""

from dataclasses import dataclass, replace

from awx_operator.controllers.awx.change.turns import Turn, Turns
from awx_operator.core.findings import Finding, stalled, waiting
from awx_operator.core.objects import is_terminating
from awx_operator.diagnosis.workloads import is_rolled_out, without_advice
from awx_operator.instance.course import Purpose, Setback
from awx_operator.instance.phases import ChangeEvent
from awx_operator.spec.annotations import Hold

LONGEST_ROLLOUT_SECONDS = 600
_REST_SECONDS = 3600
_SUBJECTS = {
    Purpose.RESTART: "the restart",
    Purpose.STOP: "the stop",
    Purpose.UPGRADE: "the upgrade",
    Purpose.KEY: "the key's rotation",
    Purpose.POSTGRES: "the upgrade of PostgreSQL",
}


def looking(finding: Finding, seconds: float) -> Finding:
    """For a wait whose end shows only in a log, which starts no run."""
    return replace(finding, at_most=seconds)


@dataclass(frozen=True)
class Restarting(Turns):
    def at_rest(self) -> Turn:
        awx, setback = self.awx, self.awx.state.setback
        if setback and setback.wish != awx.wish and setback.image in ("", awx.state.migrated):
            return Turn(state=replace(awx.state, setback=Setback()))
        if awx.state.key_setback.wish not in ("", awx.key_wish):
            return Turn(state=replace(awx.state, key_setback=Setback()))
        if awx.state.postgres_setback.wish not in ("", awx.wish):
            return Turn(state=replace(awx.state, postgres_setback=Setback()))
        if self.rotation.was_begun and not self.stopping.is_wanted:
            return self.on(ChangeEvent.WORK_FOUND_BEGUN, purpose=Purpose.KEY, began=self.now, wish=awx.wish)
        return self._beginning() if self.wanted else Turn()

    def draining(self) -> Turn:
        course, guard = self.course, self.guard
        is_put_off = 0 < course.patient_until <= self.now
        if self.wanted is not course.purpose or (
            course.wish != self.awx.wish and (is_put_off or course.purpose.is_work)
        ):
            return self.on(ChangeEvent.ENDED)
        event = ChangeEvent.DRAINED_FOR_WORK if course.purpose.is_work else ChangeEvent.DRAINED
        if self.is_forced or self._is_broken:
            return self.on(event, is_forced=True)
        if course.patient_until != self._patience(course.since):
            patient = course.model_copy(update={"patient_until": self._patience(course.since)})
            return Turn(state=replace(self.awx.state, change=patient))
        if guard.is_drained and course.purpose.is_work and self.awx.lock:
            # A backup that is in trouble gives way to this reason.
            queued = looking(waiting("Queued", f"Waiting for {self.awx.lock.holder} to end"), 15)
            return self.on(ChangeEvent.ENDED) if is_put_off else Turn(findings=[queued])
        if guard.is_drained:
            return self.on(event)
        subject, force = _SUBJECTS[course.purpose], f"To go ahead and fail them, {self.forcing}"
        if trouble := guard.trouble:
            problem = f"Running jobs cannot be waited for. {without_advice(trouble).rstrip('.')}"
            return Turn(findings=[stalled(trouble.reason, f"{problem}. {force}")])
        jobs = guard.jobs or "the running jobs"
        if is_put_off:
            problem = f"{subject.capitalize()} is put off until no job runs, and new jobs start again"
            return Turn(findings=[stalled("PutOff", f"{problem}. It waits for {jobs}. {force}")])
        message = f"Waiting for {jobs} to end before {subject}; new jobs stay pending. {force}"
        left = course.patient_until - self.now if course.patient_until else 15
        return Turn(findings=[looking(waiting("Draining", message), min(left, 15 if guard.jobs else 3))])

    def applying(self) -> Turn:
        course, pods = self.course, self.pods
        is_overdue = self.has_lasted(LONGEST_ROLLOUT_SECONDS)
        if course.purpose is Purpose.STOP:
            if not self.stopping.is_wanted or not pods.all or is_overdue:
                return self.on(ChangeEvent.ENDED)
            return Turn(findings=[waiting("StoppingAWX", "Waiting for the task pods to end")])
        if self.stopping.is_wanted:
            event = ChangeEvent.UNDRAINED if self.wanted else ChangeEvent.ENDED
            return self.on(event, is_forced=False, purpose=Purpose.STOP)
        if self.work.is_migrating and self.has_lasted(LONGEST_ROLLOUT_SECONDS // 2):  # another database
            return Turn(state=replace(self.awx.state, change=course.model_copy(update={"since": self.now})))
        if self.wanted is Purpose.RESTART and is_overdue:
            return self.on(ChangeEvent.STUCK, rests=True)
        if self.wanted is Purpose.RESTART:
            if self.guard.jobs and not course.is_forced:
                return self.on(ChangeEvent.UNDRAINED)
            return Turn(
                findings=[looking(waiting("RollingOut", "About to replace pods; new jobs stay pending"), 5)]
            )
        if pods.has_older and not is_rolled_out(self.awx.task_deployment) and (pods.trouble or is_overdue):
            return self.on(ChangeEvent.STUCK, *pods.halting(True))
        if is_overdue or (not pods.working and pods.trouble):
            return self.on(ChangeEvent.ENDED)
        if not self.work.server_runs or not is_rolled_out(self.awx.task_deployment):
            return Turn(findings=[waiting("RollingOut", "Pods are being replaced; new jobs stay pending")])
        return self.until_capacity() or self.on(ChangeEvent.ENDED)

    def halted(self) -> Turn:
        pods = self.pods
        if self.course.rests and self.wanted is Purpose.RESTART:
            if self.course.wish != self.awx.wish or self.has_lasted(_REST_SECONDS):
                return self._beginning()
            message = "The pods could not be replaced, so jobs start again. It is tried again in an hour"
            return Turn(
                findings=[
                    *self.work.migration_findings(),
                    *self.work.server_findings(),
                    stalled("PutOff", message),
                ]
            )
        if not self.wanted or not pods.has_older:
            return self.on(ChangeEvent.ENDED)
        is_the_same = self.wanted is Purpose.RESTART and not (
            self.needs.task_restart or self.needs.database_restart
        )
        if not is_the_same or pods.new_are_ready:
            return self._beginning()
        note = "The rollout of the task pods is paused, and the old ones run jobs"
        cause = pods.trouble or stalled("PodNotReady", "The new task pods do not start")
        return Turn(findings=[stalled(cause.reason, f"{cause.message.rstrip('.')}. {note}")])

    def until_capacity(self) -> Turn | None:
        is_leaving = any(map(is_terminating, self.pods.all))
        if self.pods.all and self.guard.identity and (is_leaving or not self.has_capacity):
            return Turn(
                findings=[looking(waiting("RollingOut", "Waiting for the task pods to take work"), 2)]
            )
        return None

    @property
    def has_capacity(self) -> bool:
        """Where the cluster serves no logs, pods that have run for a while must do."""
        return self.guard.sees_capacity() or (self.guard.is_mute and self.has_lasted(120))

    @property
    def is_clear(self) -> bool:
        """No job would be lost with a task pod, at this moment."""
        return self.course.is_forced or self._is_broken or self.guard.is_drained

    @property
    def _is_broken(self) -> bool:
        if not self.pods.working:
            return True
        trouble = self.guard.trouble
        return bool(trouble and trouble.reason == "DatabaseUnreachable" and self.needs.other_login)

    def _beginning(self) -> Turn:
        wanted, awx = self.wanted, self.awx
        event = ChangeEvent.WORK_WANTED if wanted.is_work else ChangeEvent.RESTART_WANTED
        return self.on(
            event,
            purpose=wanted,
            began=self.now,
            wish=awx.wish,
            image=awx.state.migrated,
            postgres=self.move.wanted_major if wanted is Purpose.POSTGRES else 0,
            is_forced=False,
            restarts_database=self.needs.database_restart,
            rests=False,
        )

    def _patience(self, since: int) -> int:
        """Jobs that are to be held anyway do not start again."""
        asked = self.awx.asked
        return 0 if asked.hold is Hold.ALL else since + int(asked.drain_timeout.total_seconds())
