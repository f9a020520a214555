"""Says each change of a resource's state once: as an Event, a log line and a metric."""

import time
from dataclasses import dataclass, field

from ansible_operator.base.findings import Condition
from ansible_operator.controller import conditions as c
from ansible_operator.controller.outcome import Outcome
from ansible_operator.kube.events import Recorder
from ansible_operator.kube.objects import Key, Obj
from ansible_operator.telemetry import metrics
from ansible_operator.telemetry.logs import Logger

# Events expire after an hour, and under a CRD that prunes messages only the Event has the cause.
_SECONDS_BETWEEN_REMINDERS = 1800
_HEADLINES = {"succeeded": "Ready", "waiting": "Waiting", "stalled": "Stalled", "failed": "Reconciler error"}


@dataclass
class _Said:
    words: tuple[str, str] | None = None
    at: float = 0
    warnings: set[tuple[str, str]] = field(default_factory=set)
    conditions: dict[str, Condition] = field(default_factory=dict)
    series: list[tuple[str, ...]] = field(default_factory=list)


class Announcer:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._said: dict[Key, _Said] = {}

    def announce(self, key: Key, gvk: str, resource: Obj, outcome: Outcome, log: Logger) -> None:
        """`resource` is as it was before the run."""
        said = self._said.setdefault(key, _Said())
        words, now = (outcome.reason, outcome.message), time.monotonic()
        fine = outcome.state == "succeeded"
        if said.words is None and fine and c.is_true(c.conditions_of(resource), c.SUCCESSFUL):
            said.words = words  # it was so before the operator started
        if words != said.words or (not fine and now > said.at + _SECONDS_BETWEEN_REMINDERS):
            bad = outcome.state in ("stalled", "failed")
            self._recorder.record(resource, *words, warning=bad)
            if words != said.words:
                text = {"error" if bad else "message": outcome.message}
                (log.error if bad else log.info)(_HEADLINES[outcome.state], reason=outcome.reason, **text)
            said.words, said.at = words, now
        warnings = {(warning.reason, warning.message) for warning in outcome.warnings}
        for reason, message in sorted(warnings - said.warnings):
            self._recorder.record(resource, reason, message, warning=True)
            log.warning("Warning", reason=reason, message=message)
        said.warnings = warnings if fine else warnings | said.warnings
        for own in outcome.conditions:
            if said.conditions.get(own.type) != own:
                self._recorder.record(resource, own.reason, own.message, warning=False)
                log.info(own.type, reason=own.reason, message=own.message)
            said.conditions[own.type] = own
        self.show(key, gvk, c.health_type(outcome), outcome.reason)

    def show(self, key: Key, gvk: str, true_type: str, reason: str) -> None:
        """Only the metric."""
        said = self._said.setdefault(key, _Said())
        self._clear_series(said)
        shown = [Condition(type_, type_ == true_type, reason) for type_ in c.HEALTH_TYPES]
        for condition in (*shown, *said.conditions.values()):
            said.series.append((gvk, key.namespace, key.name, condition.type, condition.reason))
            metrics.resource_condition.labels(*said.series[-1]).set(condition.holds)

    def forget(self, key: Key) -> None:
        self._clear_series(self._said.pop(key, _Said()))

    @staticmethod
    def _clear_series(said: _Said) -> None:
        while said.series:
            metrics.resource_condition.remove(*said.series.pop())
