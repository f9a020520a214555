"""Kills the operator, a Job or the database in the phase that a fault names."""

from awx_operator.core.objects import condition, label, name_of
from awx_operator.instance.phases import Changing
from awx_operator.manifests.guard import GUARD
from awx_operator.manifests.jobs import PURPOSE_LABEL
from awx_operator.workflow.job_series import RETRY_SECONDS
from chaos import schedule
from chaos.changes import plan
from chaos.changes.job_work import AWAITED
from chaos.changes.schema import NAMES
from chaos.faults import Injector

_SECONDS_FOR_A_VICTIM, _SECONDS_FOR_PEACE = 40, 2


class Aimer:
    def __init__(self, site):
        self._site, self._pods, self._pace = site, site.pods, site.pods.pace
        self._injector = Injector(site, spare_warm_parent=False)
        self._last_phase = None

    def inject(self, fault):
        """The phase in which it landed and what it hit, or None."""
        site, operator = self._site, self._site.operator
        if fault.phase is not self._last_phase:
            self._within(fault, lambda: self._is_under_way(fault))
        elif fault.moment == plan.IN_PEACE:
            self._within(fault, operator.is_idle, _SECONDS_FOR_PEACE)
        self._last_phase = fault.phase
        if fault.moment == plan.IF_THERE and not site.wait_until(
            lambda: self._has_victim(fault), _SECONDS_FOR_PEACE
        ):
            self._pace.faults.remove(fault)
            return None
        if fault.moment == plan.AT_THE_END:
            self._pace.faults.remove(fault)
            site.wait_until(lambda: operator.runs, _SECONDS_FOR_PEACE)
        site.sleep(fault.delay)
        hit = {plan.OPERATOR: self._operator, plan.JOB: self._job, plan.DATABASE: self._database}[fault.kind]
        phase, victim = hit(fault)
        if fault in self._pace.faults:
            self._pace.faults.remove(fault)
        return (phase, victim) if phase and victim else None

    def hurry_retries(self):
        """A failed Job goes as soon as the operator has set its time to live, not 10 or 30 s later."""
        for job in self._site.list("Job"):
            has_been_seen = self._site.operator.is_idle() or label(job, PURPOSE_LABEL) == GUARD
            is_expiring = 0 < job["spec"].get("ttlSecondsAfterFinished", 0) <= RETRY_SECONDS
            if condition(job, "Failed") and is_expiring and has_been_seen:
                self._site.delete("Job", name_of(job))

    def _within(self, fault, check, seconds=_SECONDS_FOR_A_VICTIM):
        self._site.wait_until(lambda: self._pace.phase is not fault.phase or check(), seconds)

    def _has_victim(self, fault):
        victims = {
            plan.OPERATOR: self._site.operator.runs,
            plan.JOB: self._pods.at_work(),
            plan.DATABASE: self._pods.up(NAMES.database),
        }
        return victims[fault.kind]

    def _is_under_way(self, fault):
        """In the phases that have no Job of their own, the first fault comes in the run that begins them."""
        awaited = AWAITED.get(fault.phase)
        if fault.phase is Changing.PROVING:
            return not self._pace.state.paused
        works = (work for work in self._pods.at_work() if work.purpose in (awaited or ()))
        return not awaited or any(work.stands or (work.is_blocked and self._is_waiting()) for work in works)

    def _is_waiting(self):
        return self._pods.up(NAMES.database) and self._pods.server.rows(
            "select pid from pg_locks where not granted"
        )

    def _operator(self, fault):
        victim = self._injector.inject(schedule.Fault("kill-operator", fault.pick, 0, 0))
        return self._pace.exact_phase(), victim

    def _job(self, fault):
        self._within(fault, self._pods.at_work)
        works = sorted(self._pods.at_work(), key=lambda work: work.purpose == GUARD)
        if not works:
            return None, None
        # Other phases have only the guard to hit, so here it is the victim one time in four.
        work, phase = works[-1 if fault.pick % 4 == 0 else 0], self._pace.exact_phase()
        how = fault.pick % 7
        if how < 4:
            return phase, work.kill() and f"the container of {work.name}"
        kind, name = ("Pod", work.name) if how == 4 else ("Job", work.job)
        if self._site.delete(kind, name):
            self._within(fault, lambda: work not in self._pods.at_work())
            return phase, f"{kind} {name}"
        return None, None

    def _database(self, fault):
        self._within(fault, lambda: self._pods.up(NAMES.database))
        for pod in self._pods.up(NAMES.database):
            phase, pod.is_leaving = self._pace.exact_phase(), True
            self._pods.server.crash()
            self._site.delete("Pod", pod.name)
            return phase, f"the server of {pod.name}"
        return None, None
