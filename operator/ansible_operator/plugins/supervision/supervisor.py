"""The task supervisor. It lives in ansible-playbook's main thread, and works under every strategy.

A task is retried by putting a new worker in the old one's slot, so the strategy never learns of it.
"""

import inspect
import os
import signal
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any, NoReturn

from ansible.errors import AnsibleError
from ansible.executor.process.worker import WorkerProcess
from ansible.executor.task_queue_manager import TaskQueueManager
from ansible.plugins.strategy import StrategyBase
from ansible.template import Templar

from ansible_operator.base.durations import format_duration, parse_duration
from ansible_operator.plugins.attempt import ANSWERED, ANSWERING, RUNNING, Attempt
from ansible_operator.plugins.order import HEARTBEAT, HEARTBEAT_SECONDS, INTERRUPTED, Interruption, Order
from ansible_operator.plugins.seams import around
from ansible_operator.plugins.supervision.events import EventStream
from ansible_operator.plugins.supervision.oom import OomWitness
from ansible_operator.plugins.supervision.worker_hooks import fail_instead
from ansible_operator.process import processes

TIMEOUT_VARIABLE, RETRIES_VARIABLE = "ansible_operator_task_timeout", "ansible_operator_task_retries"
_TICK_SECONDS = 0.05
# For a worker to finish a message that it has begun, or to exit after its last one.
_GRACE_SECONDS = 5
_EXIT_BROKEN_QUEUE = 70


@dataclass(eq=False)
class _Job:
    """A task on a host, through all its attempts."""

    arguments: dict[str, Any]  # of WorkerProcess
    deadline: float
    attempts: int
    number: int = 1
    # Set for the last worker, which only reports the failure.
    failure: str | None = None
    attempt: Attempt = field(default_factory=Attempt)
    worker: Any = None
    birth: tuple[float, int] = (0, 0)

    @property
    def is_first_try(self) -> bool:
        return self.number == 1 and not self.failure


class _Results(deque[Any]):
    """Wakes the main thread, which would otherwise poll a thousand times a second."""

    def __init__(self) -> None:
        super().__init__()
        self.arrived = threading.Event()

    def append(self, result: Any) -> None:
        super().append(result)
        self.arrived.set()


class Supervisor:
    def __init__(self, events: EventStream) -> None:
        self._events = events
        self._jobs: dict[int, _Job] = {}  # by worker slot
        self._strategy: Any = None
        self._ended = False
        self._excused_before = self._excused_reported = 0.0

    def begin(self, order: Order) -> None:
        """In the fork that is the run's ansible-playbook."""
        self._order = order
        self._oom = OomWitness()
        self._keeper = os.getppid()
        self._next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS

    def install(self) -> None:
        @around(StrategyBase, "__init__")
        def adopt_strategy(original: Any, strategy: Any, *args: Any, **kwargs: Any) -> None:
            original(strategy, *args, **kwargs)
            strategy._results = _Results()
            self._strategy = strategy
            self._events.stats = strategy._tqm._stats

        parameters = list(inspect.signature(WorkerProcess).parameters)

        @around(WorkerProcess, "__init__")
        def adopt_worker(
            original: Any, worker: Any, *args: Any, job: _Job | None = None, **named: Any
        ) -> None:
            arguments = dict(zip(parameters, args, strict=False)) | named
            original(worker, **arguments)
            if previous := self._jobs.pop(arguments["worker_id"], None):
                self._retire(previous)
            worker.job = self._jobs[arguments["worker_id"]] = job or self._new_job(arguments)
            worker.job.worker = worker

        @around(WorkerProcess, "start")
        def start(original: Any, worker: Any) -> None:
            self._events.progress[worker._host.name] = worker.job.attempt.progress
            began = processes.tick()
            original(worker)
            if worker.pid:
                worker.job.birth = began, worker.pid
            else:  # the task needed no process
                worker.job.attempt.progress.stage = ANSWERED

        @around(WorkerProcess, "run")
        def enter(original: Any, worker: Any) -> None:
            worker.job.attempt.enter()
            if worker.job.failure:
                fail_instead(worker, worker.job.failure)
            original(worker)

        @around(WorkerProcess, "is_alive")
        def keep_slot(original: Any, worker: Any) -> bool:
            """The strategy spins on this while it looks for a free slot."""
            if worker.job.attempt.progress.stage != ANSWERED and worker.job.worker is worker:
                self._check_all()
                time.sleep(0.001)
                return True
            if worker.pid:
                self._let_exit(worker)
            return bool(original(worker))

        @around(TaskQueueManager, "has_dead_workers")
        def wait_for_a_result(_: Any, __: Any) -> bool:
            results = self._strategy._results
            if not results:
                results.arrived.wait(_TICK_SECONDS)
            results.arrived.clear()
            return False

        @around(StrategyBase, "_process_pending_results")
        def supervise(original: Any, strategy: Any, iterator: Any, *args: Any, **kwargs: Any) -> Any:
            self._check_all()
            results = original(strategy, iterator, *args, **kwargs)
            if results and not self._ended and any(j.attempt.progress.ends_run for j in self._jobs.values()):
                self._ended = True
                for host in list(iterator.host_states):
                    iterator.end_host(host)
            return results

        @around(TaskQueueManager, "run")
        def skip_later_plays(original: Any, manager: Any, *args: Any, **kwargs: Any) -> Any:
            return manager.RUN_OK if self._ended else original(manager, *args, **kwargs)

    def _new_job(self, arguments: dict[str, Any]) -> _Job:
        deadline, retries, variables = (
            self._order.task_timeout,
            self._order.task_retries,
            arguments["task_vars"],
        )
        if TIMEOUT_VARIABLE in variables or RETRIES_VARIABLE in variables:
            template = Templar(loader=arguments["loader"], variables=variables).template
            name = TIMEOUT_VARIABLE
            try:
                deadline = parse_duration(str(template(variables[name]))) if name in variables else deadline
                name = RETRIES_VARIABLE
                retries = int(template(variables.get(name, retries)))
            except (ValueError, TypeError, AnsibleError) as error:
                return _Job(arguments, deadline, attempts=1, failure=f"{name}: {error}")
        return _Job(arguments, deadline, attempts=max(retries, 0) + 1)

    def _retire(self, job: _Job) -> None:
        self._excused_before += job.attempt.progress.total_wait
        job.attempt.close()

    def _check_all(self) -> None:
        now = time.monotonic()
        busy = [job for job in self._jobs.values() if job.attempt.progress.stage != ANSWERED]
        excused = self._excused_before + sum(job.attempt.progress.total_wait for job in self._jobs.values())
        # With no task under way there is no heartbeat, and the run's watchdog takes over.
        if busy and (now > self._next_heartbeat or excused != self._excused_reported):
            self._next_heartbeat, self._excused_reported = now + HEARTBEAT_SECONDS, excused
            self._events.emit(HEARTBEAT, {"excused": excused})
        for job in busy:
            progress = job.attempt.progress
            grace = _GRACE_SECONDS if progress.stage == ANSWERING or job.failure else 0
            overdue = job.deadline and now > progress.since + job.deadline + progress.wait + grace
            if job.worker.pid and (job.worker.exitcode is not None or overdue):
                self._interrupt(job)

    def _interrupt(self, job: _Job) -> None:
        progress, worker = job.attempt.progress, job.worker
        timed_out = worker.exitcode is None
        if timed_out:
            what = f"timed out after {format_duration(job.deadline + progress.wait)}"
            detail = job.attempt.whereabouts(worker.pid)
        else:
            what, detail = self._cause_of_death(job)
        # While this is held, no worker is in the middle of a message.
        lock = self._strategy._final_q._wlock
        locked = lock.acquire(timeout=_GRACE_SECONDS)
        try:
            if progress.stage == ANSWERED or (timed_out and locked and self._has_moved_on(job)):
                return
            self._kill(job)
        finally:
            if locked:
                lock.release()
        task = job.arguments["task"]
        interruption = Interruption(
            task=task.name or task.action,
            task_path=task.get_path(),
            timed_out=timed_out,
            what=what,
            detail=detail,
            attempt=job.number,
            attempts=job.attempts,
            recoverable=locked and progress.stage == RUNNING and not job.failure,
        )
        self._events.emit(INTERRUPTED, interruption.as_dict() | {"host": job.arguments["host"].name})
        if not interruption.recoverable:
            self._abandon_run()
        failure = (
            None if interruption.retried else f"The task {what} (attempt {job.number} of {job.attempts})."
        )
        successor = _Job(job.arguments, job.deadline, job.attempts, job.number + 1, failure)
        job.worker = None
        replacement = self._strategy._workers[worker.worker_id] = WorkerProcess(
            job=successor, **job.arguments
        )
        replacement.start()

    @staticmethod
    def _has_moved_on(job: _Job) -> bool:
        """It may have finished a loop item, or the task, while it was being looked at."""
        progress = job.attempt.progress
        grace = _GRACE_SECONDS if progress.stage == ANSWERING else 0
        return bool(time.monotonic() < progress.since + job.deadline + progress.wait + grace)

    def _cause_of_death(self, job: _Job) -> tuple[str, str]:
        number, code = job.attempt.progress.module_signal, job.worker.exitcode
        if not number and code >= 0:
            return f"lost its worker, which exited with code {code}", ""
        victim, number = ("module", number) if number else ("worker", -code)
        detail = self._oom.account() if number == signal.SIGKILL else ""
        return f"had its {victim} killed by {processes.signal_name(number)}", detail

    def _kill(self, job: _Job) -> None:
        worker = job.worker
        if worker.exitcode is None:
            processes.send(worker.pid, signal.SIGSTOP)
            processes.kill_below(worker.pid)
            worker.kill()
            worker.join(_GRACE_SECONDS)
        else:  # what a dead worker had started now belongs to the keeper
            processes.kill_below(self._keeper, lambda orphan: processes.birth(orphan) > job.birth > (0, 0))

    @staticmethod
    def _let_exit(worker: Any) -> None:
        """A worker that has answered has nothing left to do, so one that lingers is killed."""
        worker.join(1)
        if worker.exitcode is None:
            worker.kill()

    @staticmethod
    def _abandon_run() -> NoReturn:
        """Half a message may be in the result queue, and only a new run mends that."""
        os._exit(_EXIT_BROKEN_QUEUE)
