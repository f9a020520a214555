"""The phases of an upgrade of AWX or PostgreSQL, or a new key, for which AWX is stopped and backed up."""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

from awx_operator.archive.record import is_good
from awx_operator.controllers.awx.change.proof import Proof
from awx_operator.controllers.awx.change.restarting import LONGEST_ROLLOUT_SECONDS, Restarting, looking
from awx_operator.controllers.awx.change.turns import Turn
from awx_operator.core.changes import Change, remove
from awx_operator.core.cluster import labelled
from awx_operator.core.findings import Finding, stalled, waiting
from awx_operator.core.objects import condition, has_ended, is_finished, name_of
from awx_operator.diagnosis.evidence import age_of
from awx_operator.diagnosis.resources import trouble_of
from awx_operator.diagnosis.workloads import without_advice
from awx_operator.instance.course import Purpose, Setback
from awx_operator.instance.phases import ChangeEvent, Changing
from awx_operator.manifests.jobs import PURPOSE_LABEL, REENCRYPTION
from awx_operator.spec.annotations import RETRY, UPGRADE_BACKUP
from awx_operator.workflow.job_series import JobSeries, is_retired, retire

# For anything whose time does not grow with the data, while AWX is down.
_LONGEST_WAIT = timedelta(minutes=15)
_LONGEST_WAIT_SECONDS = int(_LONGEST_WAIT.total_seconds())
# A restore does not try again by itself, but AWX is down meanwhile, and its pods may only have been killed.
_ROLLBACK_RETRIES = 2
_AGAIN = f"To try again, change the spec, or give the annotation {RETRY} a new value"


@dataclass(frozen=True)
class Offline(Restarting):
    def checking(self) -> Turn:
        way_back = self.way_back
        is_move = self.course.purpose is Purpose.POSTGRES
        # A new server is made afresh for each wish, since its claim cannot be changed.
        if self.wanted is not self.course.purpose or (is_move and self.course.wish != self.awx.wish):
            return self.on(ChangeEvent.ENDED, *way_back.ending_checks())
        if self.course.purpose is Purpose.KEY:
            self.rotation.check_name()
        if obstacles := self.work.server_findings() or self.work.check.findings():
            return Turn(findings=obstacles)
        if is_move and (starting := self.move.findings()):
            return Turn([*self.move.preparing(), *way_back.checking()], starting)
        if not way_back.check.complete:
            findings = way_back.check.findings("CheckingChange", "checking the image and the backup's claim")
            return Turn(way_back.checking(), list(map(self._with_way_around, findings)))
        way_back.check_room(self.needs.cluster)
        if self.work.awaits_hook:
            return Turn(findings=[waiting("CheckingChange", "Waiting for your tasks before the migration")])
        if lock := self.awx.lock:
            return Turn(findings=[waiting("Queued", f"Waiting for {lock.holder} to end")])
        return self.on(
            ChangeEvent.CHECKED, *way_back.ending_checks(), wish=self.awx.wish, has_data=way_back.finds_data
        )

    @property
    def is_undrained(self) -> bool:
        """The hold has lapsed between the drain and the stop, so a job may have started."""
        live = self.awx.task_deployment
        if self.course.phase is not Changing.STOPPING or not live or not live["spec"].get("replicas"):
            return False
        return not (self.stopping.is_wanted or self.is_clear or self.rotation.was_begun)

    def stopping_awx(self) -> Turn:
        if self.is_undrained:
            return self.on(ChangeEvent.UNDRAINED)
        user = self.diagnosis.database_user(self.awx.instance, [])
        if not user and self.stopping.is_done:
            # The jobs that were failed by force still look as if they ran, and must not end the hold.
            return self.on(
                ChangeEvent.STOPPED, patient_until=0 if self.course.is_forced else self.course.patient_until
            )
        if user and self.has_lasted(_LONGEST_WAIT_SECONDS) and not self.rotation.was_begun:
            return self._giving_up("NotStopped", f"AWX could not be stopped, since {user} did not end")
        return Turn(findings=[waiting("StoppingAWX", f"Waiting for {user or 'web and task'} to end")])

    def backing_up(self) -> Turn:
        way_back, backup = self.way_back, self.way_back.backup
        if backup and is_good(backup):
            return self.on(ChangeEvent.BACKED_UP, *way_back.pruning(), backup=name_of(backup))
        if not (self.awx.asked.backs_up and self.course.has_data) or self.rotation.was_begun:
            return self.on(ChangeEvent.BACKED_UP, *way_back.dropping_backup())
        failure = way_back.backup_failure
        reason = backup and (condition(backup, "Reconciling") or {}).get("reason")
        if backup and reason != "BackingUp" and age_of(backup) > _LONGEST_WAIT:
            failure = failure or f"it did not start ({reason or 'no operator serves it'})"
        if failure:
            problem = f"AWXBackup {way_back.backup_name} failed: {failure.rstrip('.')}"
            return self._giving_up("BackupFailed", problem, *way_back.dropping_backup())
        progress = waiting("BackingUp", f"AWX is stopped while AWXBackup {way_back.backup_name} is made")
        return Turn([way_back.backing_up()], [progress])

    def working(self) -> Turn:
        if self.course.purpose is Purpose.POSTGRES:
            return self._moving()
        return self._reencrypting() if self.course.purpose is Purpose.KEY else self._migrating()

    def proving(self) -> Turn:
        course, proof = self.course, self._proof
        if self.guard.identity != course.guard:
            return self._after_a_lapse()
        if self.awx.instance.images.awx == course.image:
            return self._rolling_back("the spec names the old image again")
        if self.needs.upgrade:
            return self.on(ChangeEvent.WORK_WANTED)
        if fatal := proof.fatal_trouble():
            return self._rolling_back(fatal.message.partition(". See `kubectl")[0])
        if not proof.has_started:
            obstacle = "web and task are not ready"
        else:
            obstacle = proof.silence() if self.has_capacity else "the task pods take no work"
        if not obstacle:
            return self.on(ChangeEvent.ENDED)
        if self.has_lasted(_LONGEST_WAIT_SECONDS):
            return self._rolling_back(next((item.message for item in proof.troubles()), obstacle))
        progress = waiting("Verifying", f"Users and jobs are kept out of the new version while {obstacle}")
        return Turn(findings=[looking(progress, 1 if proof.has_started else 30)])

    def rolling_back(self) -> Turn:
        way_back, restore = self.way_back, self.way_back.restore
        trouble = restore and trouble_of(restore)
        if trouble and self.is_forced and not self.awx.restore:
            state = replace(self.awx.state, setback=Setback())
            return self.on(
                ChangeEvent.WAY_BACK_GIVEN_UP, *way_back.dropping_restores(), state=state, backup=""
            )
        is_over = trouble and trouble.reason == "JobFailed" and not self.awx.restore
        if restore and is_over and self.course.retries < _ROLLBACK_RETRIES:
            again = self.course.model_copy(update={"retries": self.course.retries + 1})
            return Turn([remove(restore)], state=replace(self.awx.state, change=again))
        if trouble:
            advice = f"To give up the roll-back and migrate again, {self.forcing}"
            finding = stalled("RollbackFailed", f"{trouble.message.rstrip('.')}. {advice}")
        else:
            finding = waiting(
                "RollingBack", f"Restoring AWXBackup {self.course.backup}, as the upgrade failed"
            )
        return Turn([way_back.restoring()], [finding])

    def resuming(self) -> Turn:
        tidying = self.way_back.dropping_restores()
        if not self.rotation.was_begun:
            tidying += self.rotation.unstaging()
        is_wanted_no_more = self.stopping.is_wanted and (self.work.is_migrated or not self.awx.state.paused)
        if is_wanted_no_more or self._proof.troubles() or self.has_lasted(LONGEST_ROLLOUT_SECONDS):
            return self.on(ChangeEvent.ENDED, *tidying)
        if not self._proof.has_started:
            return Turn(tidying, [looking(waiting("RollingOut", "Starting web and task again"), 30)])
        return self.until_capacity() or self.on(ChangeEvent.ENDED, *tidying)

    def _after_a_lapse(self) -> Turn:
        """Of the hold, under a new version. If a job may have run, a roll-back would lose it."""
        guard = self.guard
        if guard.identity and guard.saw_no_job_since(self.course.since):
            held = self.course.model_copy(update={"guard": guard.identity})
            return Turn(state=replace(self.awx.state, change=held))
        if (guard.identity and (guard.is_drained or guard.jobs)) or self.has_lasted(
            2 * _LONGEST_WAIT_SECONDS
        ):
            return self.on(ChangeEvent.ENDED)
        return Turn(findings=[looking(waiting("Verifying", "Waiting until jobs are held again"), 5)])

    def _migrating(self) -> Turn:
        course, work = self.course, self.work
        if self.awx.state.migrated == course.image == self.awx.instance.images.awx:
            return self.on(ChangeEvent.FAILED)  # It is taken back before the schema was touched.
        if not work.is_migrated:
            failure = course.backup and work.migration_failure(_LONGEST_WAIT)
            if course.backup and self.awx.instance.images.awx == course.image and not work.is_migrating:
                failure = "the spec names the old image again"
            return self._rolling_back(failure) if failure else Turn()
        if not course.backup or self.is_forced:
            return self.on(ChangeEvent.WORKED)
        if identity := self.guard.identity:
            return self.on(ChangeEvent.WORKED_WITH_WAY_BACK, guard=identity)
        if trouble := self.guard.trouble:
            return Turn(
                findings=[stalled(trouble.reason, f"{trouble.message}. To start AWX, {self.forcing}")]
            )
        return Turn(findings=[waiting("Verifying", "About to start the new version")])

    def _moving(self) -> Turn:
        move, version = self.move, self.course.postgres
        if self.awx.instance.postgres_major == version:
            if (pod := move.old_pod) and not self.has_lasted(_LONGEST_WAIT_SECONDS):
                return Turn(findings=[waiting("UpgradingDatabase", f"Waiting for pod {pod} to end")])
            return self.on(ChangeEvent.WORKED, *move.tidying(), *move.renaming_host())
        if not move.target or move.wanted_major != version:
            return self.on(ChangeEvent.FAILED, *self.work.ending_move())
        series = self.work.move(move.target, move.attempt)
        if series.complete and (switch := move.switching()):
            return Turn(switch, again=True)
        obstacles = self.work.server_findings() or move.findings()
        findings = obstacles or self.work.series_findings(
            series, "UpgradingDatabase", f"copying the data to PostgreSQL {version}"
        )
        is_working = any(map(self.diagnosis.is_working, series.existing))
        if series.current and series.current.get("status", {}).get("failed"):
            # Its second pod gets as long to start as the first.
            newest = self.diagnosis.pods(series.current)[:1]
            is_working |= any(has_ended(pod) or age_of(pod) < _LONGEST_WAIT for pod in newest)
        if series.has_failed or (self.has_lasted(_LONGEST_WAIT_SECONDS) and not is_working):
            cause = without_advice(
                (series.findings("UpgradingDatabase", "") if series.has_failed else findings)[0]
            )
            problem = f"The data could not be copied to PostgreSQL {version}. {cause}"
            problem = problem.removesuffix("; it is tried again by itself")
            return self._giving_up("PostgresUpgradeFailed", problem, *self.work.ending_move())
        if obstacles:
            return Turn(move.preparing(), findings)
        result = self.work.under_lock(series)
        return Turn(result.changes, findings, again=result.again)

    def _reencrypting(self) -> Turn:
        rotation = self.rotation
        if not rotation.next_key:
            return Turn(rotation.staging(), again=True)
        series = self.work.reencryption(rotation.next_key)
        if series.complete:
            changes, state = rotation.switching()
            return self.on(ChangeEvent.WORKED, *changes, state=state)
        if self.has_lasted(_LONGEST_WAIT_SECONDS) and not any(
            map(self.diagnosis.is_working, series.existing)
        ):
            return self._abandoning(series)
        findings = self.work.series_findings(series, "Reencrypting", "putting the data under the new key")
        # Only this failure tells that no pod has committed. Any other is tried until it goes through.
        if series.has_failed and findings[0].reason == "WrongKey":
            return self._giving_up("RotationFailed", findings[0].message, *rotation.unstaging())
        if not self.work.server_runs:
            return Turn(findings=self.work.server_findings())
        result = self.work.under_lock(series)
        return Turn(result.changes, findings, again=result.again)

    def _abandoning(self, series: JobSeries) -> Turn:
        """Only once the database itself has said that the old key still opens it."""
        check = self.work.check.of_key(self.course.since)
        if leftovers := [job for job in series.existing if not is_finished(job)]:
            progress = waiting("Reencrypting", "Giving up the Job that does not start")
            return Turn([retire(job) for job in leftovers if not is_retired(job)], [progress])
        labels = self.awx.instance.member_labels | {PURPOSE_LABEL: REENCRYPTION}
        for pod in self.diagnosis.cluster.read([labelled("Pod", labels)])[0]:
            if not has_ended(pod):  # It may yet commit.
                return Turn(findings=[waiting("Reencrypting", f"Waiting for pod {name_of(pod)} to end")])
        if check.complete:
            problem = (
                "The Job that re-encrypts has not succeeded in 15 minutes; the AWX's Events have its cause"
            )
            return self._giving_up("RotationFailed", problem, *self.rotation.unstaging())
        if check.has_failed:
            return Turn(
                state=replace(self.awx.state, change=self.course.model_copy(update={"since": self.now}))
            )
        return Turn(check.changes(), check.findings("Reencrypting", "checking which key opens the data"))

    @cached_property
    def _proof(self) -> Proof:
        return Proof(self.awx, self.diagnosis, self.needs.cluster)

    def _giving_up(self, reason: str, problem: str, *changes: Change) -> Turn:
        awx, course = self.awx, self.course

        def setback(outcome: str, wish: str, image: str = "") -> Setback:
            message = self.needs.cluster.redacted(f"{problem.rstrip('.')}. {outcome}. {_AGAIN}")
            return Setback(reason=reason, message=message, wish=wish, image=image)

        if course.purpose is Purpose.UPGRADE:
            outcome = f"Nothing was migrated, and {course.image} serves"
            state = replace(awx.state, setback=setback(outcome, awx.wish, course.image))
        elif course.purpose is Purpose.POSTGRES:
            outcome = f"AWX stays on {awx.instance.names.database}, whose data is unchanged"
            state = replace(awx.state, postgres_setback=setback(outcome, awx.wish))
        else:
            state = replace(awx.state, key_setback=setback("The key is unchanged", awx.key_wish))
        return self.on(ChangeEvent.FAILED, *changes, state=state)

    def _rolling_back(self, cause: str) -> Turn:
        awx, course, cause = self.awx, self.course, self.needs.cluster.redacted(cause)
        outcome = f"AWXBackup {course.backup} was restored, and {course.image} serves"
        message = f"The upgrade to {awx.instance.images.awx} failed: {cause.rstrip('.')}. {outcome}. {_AGAIN}"
        # Whoever has named the old image again has what they asked for.
        wish = "" if awx.instance.images.awx == course.image else awx.wish
        setback = Setback(reason="RolledBack", message=message, wish=wish, image=course.image)
        return self.on(ChangeEvent.BROKE, state=replace(awx.state, setback=setback))

    def _with_way_around(self, finding: Finding) -> Finding:
        if finding.reason not in ("VolumeUnbound", "VolumeFull"):
            return finding
        advice = f"upgrade_backup_options chooses the claim, and {UPGRADE_BACKUP}=false goes without"
        return replace(
            finding, message=f"No backup can be made first. {without_advice(finding).rstrip('.')}; {advice}"
        )
