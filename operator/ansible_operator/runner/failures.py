"""One sentence on why a task or a run failed."""

import re
from typing import NamedTuple

from ansible_operator.kube.objects import ANNOTATION_PREFIX, Obj
from ansible_operator.plugins.order import REASON_KEY, Interruption
from ansible_operator.process.processes import signal_name
from ansible_operator.proxy.sessions import Exchange

TASK_FAILED = "TaskFailed"
_LONGEST_CAUSE = 2000
# Ansible names each layer that an error has passed. These say nothing that the task's name does not.
_LAYERS = re.compile(
    r"^(Task failed: )?(Finalization of task args for '[^']*' failed: )?"
    r"(Error while resolving value for '[^']*': (?=The lookup plugin))?"
)


class Failure(NamedTuple):
    reason: str
    message: str

    @property
    def needs_a_person(self) -> bool:
        """A plain failure may pass by itself."""
        return self.reason != TASK_FAILED


def named(task: str, path: str) -> str:
    return f'Task "{task}" ({path})' if path else f'Task "{task}"'


def of_interruption(event: Interruption, path: str) -> Failure:
    attempts = f"attempt {event.attempt} of {event.attempts}"
    if event.timed_out:
        advice = f"The log says where it was stuck; {ANNOTATION_PREFIX}task-timeout sets the deadline."
        return Failure("TaskTimedOut", f"{named(event.task, path)} {event.what} ({attempts}). {advice}")
    return Failure(
        "TaskKilled", f"{named(event.task, path)} {event.what} ({attempts}). {event.detail}".strip()
    )


def of_task(data: Obj, path: str, refusal: Exchange | None) -> Failure:
    """`refusal` is the task's last request to the API server, if that was refused."""
    task = named(data.get("task", ""), path)
    error = refusal.error if refusal else None
    reason = (error and error.reason) or TASK_FAILED
    kinds = []
    if code := data.get("exit_code"):
        kinds.append(f"exit code {code}" if code > 0 else f"its command was killed by {signal_name(-code)}")
    if refusal and error:
        kinds.append(f"HTTP {error.status} from the API server")
    elif status := data.get("http_status"):
        kinds.append(f"HTTP {status}")
    kind = f" ({', '.join(kinds)})" if kinds else ""
    if data.get("no_log"):
        return Failure(reason, f"{task} failed{kind}; no_log hides the rest.")
    result = data.get("res") or {}
    # The server's own words are more to the point than a module's dump of the response.
    cause = (
        str(error)
        if error and error.reason and str(error.status) in str(result.get("msg"))
        else _cause(result)
    )
    return Failure(result.get(REASON_KEY) or reason, f"{task} failed{kind}: {cause}")


def _cause(result: Obj) -> str:
    message = _LAYERS.sub("", str(result.get("msg") or "").strip(), count=1)
    errors = str(result.get("stderr") or result.get("module_stderr") or "").strip().splitlines()
    if errors and errors[-1] not in message:
        message = f"{message.rstrip('.')}: {errors[-1]}".removeprefix(": ")
    if not message and result.get("failed_when_result"):
        message = "its failed_when condition holds"
    if not message and result.get("attempts"):
        message = f"its until condition did not hold in {result['attempts']} tries"
    return message or "unknown playbook failure"


def shortened(message: str) -> str:
    """After redaction only, or half a secret could be left."""
    return message if len(message) <= _LONGEST_CAUSE else message[: _LONGEST_CAUSE - 3] + "..."
