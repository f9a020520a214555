"""A simulated AWX at work: its task manager, and users who write rows and submit jobs."""

import time

from awx_operator.instance.phases import Changing
from awx_operator.manifests.network import is_closed
from chaos.changes.schema import NAMES
from chaos.changes.server import UNAVAILABLE
from chaos.violation import JOB, Violation

_TASK_MANAGERS_LOCK = 1226251610
# AWX's task manager has a turn every 20 s. This one starts a job once its lock has been free for so long.
_SECONDS_TO_NOTICE = 3
_SECONDS_FOR_A_JOB, _SECONDS_BETWEEN_VISITS, _MOST_PENDING = 1, 1.5, 2


class SimulatedAwx:
    def __init__(self, site):
        self._site, self._pods, self._server = site, site.pods, site.pods.server
        self.notes, self.jobs = [], []  # all that AWX has accepted
        self.running = {}  # by job: its task pod, and when it started
        self.has_users = self.has_long_job = False
        self._started, self._instances = set(), None
        self._last_visit = self._last_held = 0.0

    def live(self):
        """Raises a Violation."""
        tasks = [pod.name for pod in self._pods.up(NAMES.task)]
        for job, (pod, _) in self.running.items():
            if pod not in tasks:
                raise Violation(JOB, f"{job} ran in {pod}, which went in phase '{self._pods.pace.phase}'")
        try:
            if self.has_users and time.monotonic() > self._last_visit + _SECONDS_BETWEEN_VISITS:
                self._visit()
            if tasks:
                self._register(tasks)
                self._end_jobs()
                self._start_job(tasks[0])
        except UNAVAILABLE:
            self._last_held = time.monotonic()

    @property
    def unfinished(self):
        return [job for job in self.jobs if job in self.running or job not in self._started]

    def _visit(self):
        self._last_visit = time.monotonic()
        if not self._pods.up(NAMES.web) or is_closed(self._site.get("Service", NAMES.service)):
            return
        note, job = f"note {len(self.notes) + 1}", f"job {len(self.jobs) + 1}"
        self._server.rows("insert into main_note (line) values (%s)", note)
        self.notes.append(note)
        if len(self.unfinished) - len(self.running) < _MOST_PENDING:
            statement = "insert into main_unifiedjob (id, name, status) values (%s, %s, 'pending')"
            self._server.rows(statement, len(self.jobs) + 1, job)
            self.jobs.append(job)

    def _register(self, tasks):
        if tasks != self._instances:
            self._server.rows("delete from main_instance")
            self._server.rows(
                "insert into main_instance select unnest(%s::text[]), 'control', 'ready', 1", tasks
            )
            self._instances = tasks

    def _end_jobs(self):
        if self.has_long_job or self._pods.pace.next_in(Changing.DRAINING):
            return
        for job, (_, since) in list(self.running.items()):
            if time.monotonic() > since + _SECONDS_FOR_A_JOB:
                # Its events count as saved, for which the guard would wait some seconds more.
                ending = "status = 'successful', finished = now() - interval '1 minute'"
                self._server.rows(f"update main_unifiedjob set {ending} where name = %s", job)
                del self.running[job]

    def _start_job(self, pod):
        has_noticed = time.monotonic() > self._last_held + _SECONDS_TO_NOTICE
        ((is_free, job),) = self._server.rows(
            """with turn as (select pg_try_advisory_xact_lock(%s::bigint) as is_free), started as (
                update main_unifiedjob set status = 'running', started = now(), controller_node = %s
                where id = (select min(id) from main_unifiedjob where status = 'pending')
                and %s and (table turn) returning name)
            select (table turn), (table started)""",
            _TASK_MANAGERS_LOCK,
            pod,
            has_noticed and not self.running,
        )
        if not is_free:
            self._last_held = time.monotonic()
        if job in self._started:
            raise Violation(JOB, f"{job} was started a second time")
        if job:
            self._started.add(job)
            self.running[job] = (pod, time.monotonic())
