"""Runs a task that only computes, or is skipped, in ansible-playbook itself. Its fork would cost the most.

Ansible's own worker code rehearses the task on copies, and what it says is held back. If it reaches for
anything that could have an effect, fails or takes long, all that is dropped and it gets a worker after all.
"""

import copy
import io
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr, redirect_stdout
from multiprocessing.reduction import ForkingPickler
from typing import Any

from ansible.executor.process import worker as worker_module
from ansible.executor.process.worker import WorkerProcess, WorkerQueue
from ansible.executor.task_queue_manager import FinalQueue
from ansible.plugins.strategy import StrategyBase
from ansible.utils.display import Display

from ansible_operator.plugins.core_version import CORE, SINCE_2_19
from ansible_operator.plugins.seams import around, replace, require
from ansible_operator.plugins.speedups.harmless import NeedsWorker, Rehearsal, is_computing

_MOST_SECONDS, _SECONDS_BETWEEN_ALARMS = 0.5, 0.05
_INCLUDES = ("include_tasks", "include_role")


def install() -> None:
    if CORE > (2, 19):  # a later worker keeps more of its state outside the task
        return
    context = worker_module._task.TaskContext if SINCE_2_19 else nullcontext
    require(WorkerProcess, "_run")
    require(Display(), "_final_q")
    rehearsal, is_alone = Rehearsal(), False

    # Its pipe and three semaphores would be a tenth of a light task's cost.
    open_prompt_queue = WorkerQueue.__init__
    replace(WorkerQueue, "__init__", lambda _, ctx: None)

    @around(StrategyBase, "_queue_task")
    def note_company(original: Any, strategy: Any, *args: Any, **kwargs: Any) -> None:
        """Beside other workers, their output and their deadlines would have to wait."""
        nonlocal is_alone
        is_alone = not strategy._pending_results
        original(strategy, *args, **kwargs)

    @around(WorkerProcess, "start")
    def start(original: Any, worker: Any) -> None:
        if is_alone and worker.job.is_first_try and _is_promising(worker._task):
            if messages := _rehearse(worker, rehearsal, context):
                for message in messages:
                    with worker._final_q._wlock:
                        worker._final_q._writer.send_bytes(message)
                return
            worker.job.attempt.progress.since = time.monotonic()
        open_prompt_queue(worker.worker_queue, ctx=worker_module.multiprocessing_context)
        original(worker)


def _is_promising(task: Any) -> bool:
    waits = task.timeout or task.until or task.retries or getattr(task.loop_control, "pause", 0)
    if waits or task.delegate_to or task.async_val:
        return False
    return bool(task.when) or is_computing(task.action) or task.action.rpartition(".")[2] in _INCLUDES


def _rehearse(worker: Any, rehearsal: Rehearsal, context: Any) -> list[memoryview]:
    """What a worker would have sent, or nothing."""
    messages: list[memoryview] = []
    queue: Any = object.__new__(FinalQueue)
    queue.put = lambda message: messages.append(ForkingPickler.dumps(message))
    double = _clone(worker)
    double._final_q, double._new_stdin = queue, None
    double._task, double._play_context = _with_own_ancestors(worker._task), _clone(worker._play_context)
    double._host, double._task_vars = _clone(worker._host), dict(worker._task_vars)
    try:
        with _displaying_to(queue), context(double._task), rehearsal, _limited(rehearsal):
            double._run()
    except (NeedsWorker, Exception):
        return []
    finally:
        worker_module.current_worker = None
    return [] if rehearsal.is_spoiled else messages


def _clone(original: Any) -> Any:
    clone = object.__new__(type(original))
    for name, value in vars(original).items():
        vars(clone)[name] = copy.copy(value) if isinstance(value, dict | list) else value
    return clone


def _with_own_ancestors(task: Any) -> Any:
    """A worker finalizes its task's blocks too, after which they would pass nothing on to later tasks."""
    clone = _clone(task)
    if getattr(task, "loop_control", None):
        clone.loop_control = _clone(task.loop_control)
    clone._parent = task._parent and _with_own_ancestors(task._parent)
    return clone


@contextmanager
def _displaying_to(queue: Any) -> Iterator[None]:
    display: Any = Display()
    display._final_q, display.set_queue = queue, lambda _: None
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            yield
    finally:
        display._final_q = None
        del display.set_queue


@contextmanager
def _limited(rehearsal: Rehearsal) -> Iterator[None]:
    earlier = signal.signal(signal.SIGALRM, lambda _, frame: rehearsal.interrupt(frame))
    signal.setitimer(signal.ITIMER_REAL, _MOST_SECONDS, _SECONDS_BETWEEN_ALARMS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)
