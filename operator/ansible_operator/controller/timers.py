"""Sets the time of a resource's next run, from how the last one ended."""

import time

from ansible_operator.controller.outcome import Outcome
from ansible_operator.controller.queue import Cause, WorkQueue
from ansible_operator.controller.tracked import Tracked
from ansible_operator.kube.objects import Key
from ansible_operator.kube.pacing import Pace
from ansible_operator.telemetry import metrics

# The retries of a kind share a budget: so many a second, after a burst.
_RETRIES_A_SECOND, _RETRY_BURST = 10, 100


class Timers:
    def __init__(self, queue: WorkQueue[Key], controller: str) -> None:
        self._queue, self._name = queue, controller
        self._retries = Pace(_RETRIES_A_SECOND, _RETRY_BURST)

    def schedule(self, key: Key, resource: Tracked, outcome: Outcome) -> str:
        """Returns the result, as controller-runtime's metric names it."""
        ending = outcome.state, outcome.reason if outcome.state != "failed" else ""
        resource.repeats = resource.repeats + 1 if ending == resource.last_ending else 0
        resource.last_ending = ending
        if outcome.state == "failed":
            metrics.reconcile_errors.labels(self._name).inc()
            metrics.queue_retries.labels(self._name, self._name).inc()
            delay = max(outcome.back_off(resource.repeats), self._retries.book(time.monotonic()))
            refused = outcome.reason in ("Forbidden", "Rejected", "Conflict", "InvalidSpec")
            self._queue.add_after(key, delay, Cause("the last run failed", urgent=False, repeat=refused))
            return "error"
        if outcome.requeue_after is not None:
            self._queue.add_after(key, outcome.requeue_after, Cause("its period is over", urgent=False))
        elif outcome.state != "succeeded":
            cause = Cause(f"it is still {outcome.state}", urgent=False, repeat=True)
            self._queue.add_after(key, outcome.back_off(resource.repeats), cause)
        else:
            return "success"
        return "requeue_after"
