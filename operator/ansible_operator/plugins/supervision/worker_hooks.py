"""Inside a worker: tell the supervisor how far the task has got and how long it may wait."""

import time
from contextlib import suppress
from typing import Any

from ansible.errors import AnsibleError
from ansible.executor.task_executor import TaskExecutor
from ansible.executor.task_queue_manager import FinalQueue
from ansible.playbook.task import Task
from ansible.plugins.action import ActionBase
from ansible.template import Templar

from ansible_operator.plugins.attempt import ANSWERED, ANSWERING, Attempt, Progress
from ansible_operator.plugins.seams import around
from ansible_operator.plugins.supervision.patience import declared_wait, seconds

_TRIES_OF_A_BARE_UNTIL = 3


def install() -> None:
    @around(Task, "post_validate")
    def declare_waits(original: Any, task: Any, *args: Any, **kwargs: Any) -> Any:
        """Called for each loop item, once its arguments are templated."""
        outcome = original(task, *args, **kwargs)
        if Attempt.current:
            retries = (
                task.retries if task.retries is not None else _TRIES_OF_A_BARE_UNTIL if task.until else 0
            )
            one_try = max(declared_wait(task.action, task.args), seconds(task.timeout))
            one_try += task.async_val + task.poll if task.async_val and task.poll else 0
            one_try += max(seconds(task.delay), 1) if retries > 0 else 0
            pause = seconds(getattr(task.loop_control, "pause", 0))
            progress = Attempt.current.progress
            progress.wait = one_try + pause
            progress.total_wait += one_try * (max(retries, 0) + 1) + pause
        return outcome

    @around(FinalQueue, "send_callback")
    def restart_the_clock(original: Any, queue: Any, *args: Any, **kwargs: Any) -> None:
        original(queue, *args, **kwargs)
        name = args[0] if args else kwargs["method_name"]
        if Attempt.current and name.startswith(("v2_runner_item_on_", "v2_runner_retry")):
            Attempt.current.progress.since = time.monotonic()

    @around(FinalQueue, "send_task_result")
    def answer(original: Any, *args: Any, **kwargs: Any) -> None:
        progress = Attempt.current.progress if Attempt.current else Progress()
        progress.stage = ANSWERING
        original(*args, **kwargs)
        progress.stage = ANSWERED

    @around(ActionBase, "_execute_module")
    def note_codes(original: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        if Attempt.current:
            code, status = result.get("rc"), result.get("status", result.get("status_code"))
            progress = Attempt.current.progress
            if isinstance(code, int) and 0 < abs(code) < 256:
                progress.exit_code = code
            if isinstance(status, int) and 400 <= status < 600:
                progress.http_status = status
        return result


def fail_instead(worker: Any, message: str) -> None:
    """Make this worker fail its task at once, by Ansible's own way, so that `rescue` and `register` work."""

    @around(TaskExecutor, "_get_loop_items")
    def fail(*_: Any) -> None:
        task = worker._task
        with suppress(AnsibleError):  # unresolved, a template would count as true
            templar = Templar(loader=worker._loader, variables=worker._task_vars)
            task.ignore_errors = str(templar.template(task.ignore_errors)).lower() in ("true", "yes", "1")
        raise AnsibleError(message)
