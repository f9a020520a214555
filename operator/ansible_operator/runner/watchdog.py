"""The run watchdog. It catches what the task supervisor cannot: whatever silences ansible-playbook itself."""

import asyncio
import math
import time

from ansible_operator.base.durations import format_duration
from ansible_operator.kube.objects import ANNOTATION_PREFIX
from ansible_operator.plugins.order import HEARTBEAT_SECONDS
from ansible_operator.runner.events import RunRecord
from ansible_operator.runner.failures import Failure
from ansible_operator.runner.options import RunOptions

# Beyond the task deadline, so that the supervisor goes first: it can retry in place.
_SILENCE_GRACE = HEARTBEAT_SECONDS * 4
_SECONDS_TO_BEGIN = 30
_REASON = "RunTimedOut"


async def watch_over(ended: "asyncio.Future[int]", record: RunRecord, options: RunOptions) -> Failure | None:
    """Returns when the run has ended, or with the reason for killing it."""
    started = record.last_event_at = time.monotonic()
    while not ended.done():
        most_silence = options.task_timeout + _SILENCE_GRACE if options.task_timeout else math.inf
        most_silence = most_silence if record.began else min(most_silence, _SECONDS_TO_BEGIN)
        most_time = options.run_timeout + record.excused if options.run_timeout else math.inf
        now = time.monotonic()
        if now >= started + most_time:
            advice = f"{ANNOTATION_PREFIX}run-timeout sets the deadline."
            return Failure(
                _REASON, f"The run timed out after {format_duration(most_time)}, {record.place}. {advice}"
            )
        if now >= record.last_event_at + most_silence:
            advice = "Look for a lookup in a task's name or a play's keywords, or for a stopped process."
            silence = format_duration(most_silence)
            return Failure(_REASON, f"ansible-playbook was silent for {silence}, {record.place}. {advice}")
        next_look = min(started + most_time, record.last_event_at + most_silence, now + 3600)
        await asyncio.wait([ended], timeout=next_look - now)
    return None
