"""What a reconcile came to, and when the next one is due."""

from dataclasses import dataclass, field, replace
from typing import Literal

from ansible_operator.base.findings import Condition, Finding
from ansible_operator.kube.objects import Obj
from ansible_operator.proxy.sessions import Session
from ansible_operator.runner.events import RunRecord
from ansible_operator.runner.failures import Failure, shortened

State = Literal["succeeded", "waiting", "stalled", "failed"]

_FIRST_RETRY, _LONGEST_RETRY = 0.005, 1000
# Most waits end with an event. This is for those that cannot, such as a mended outside database.
_FIRST_LOOK, _LONGEST_LOOK = 5, 60
_RECONCILED, _WENT_THROUGH = "Reconciled", "The last run went through."


@dataclass(frozen=True, kw_only=True)
class Outcome:
    state: State
    reason: str
    message: str
    # A person must act. A failed run may be stalled too.
    stalled: bool = False
    statistics: Obj | None = None
    warnings: list[Finding] = field(default_factory=list)
    status_fields: Obj = field(default_factory=dict)
    # Asked for by the role.
    conditions: list[Condition] = field(default_factory=list)
    requeue_after: float | None = None
    next_run_within: float | None = None
    retry_of: str = ""

    @classmethod
    def of_failure(cls, failure: Failure) -> "Outcome":
        return cls(
            state="failed", reason=failure.reason, message=failure.message, stalled=failure.needs_a_person
        )

    @classmethod
    def of_take_over(cls, status_fields: Obj) -> "Outcome":
        return cls(state="succeeded", reason=_RECONCILED, message=_WENT_THROUGH, status_fields=status_fields)

    @classmethod
    def of_run(cls, record: RunRecord, session: Session) -> "Outcome":
        def safe(message: str) -> str:
            return shortened(session.redactor.text(message))

        findings = [replace(f, message=safe(f.message)) for f in dict.fromkeys(session.findings)]
        blockers = sorted(
            (f for f in findings if f.severity != "warning"), key=lambda f: f.severity != "stalled"
        )
        state: State
        if record.failures:
            first = record.failures[0]
            state, reason, stalled = "failed", first.reason, first.needs_a_person
            message = "\n".join(safe(failure.message) for failure in record.failures)
        elif blockers:
            stalled = blockers[0].severity == "stalled"
            state, reason, message = (
                "stalled" if stalled else "waiting",
                blockers[0].reason,
                blockers[0].message,
            )
        else:
            state, reason, message, stalled = "succeeded", _RECONCILED, _WENT_THROUGH, False
        return cls(
            state=state,
            reason=reason,
            message=message,
            stalled=stalled,
            statistics=record.statistics,
            warnings=[finding for finding in findings if finding.severity == "warning"],
            status_fields=session.status_fields,
            conditions=[replace(item, message=safe(item.message)) for item in session.conditions.values()],
            requeue_after=record.requeue_after,
            next_run_within=session.next_run_within,
            retry_of=blockers[0].retry_of if state == "waiting" else "",
        )

    def after_stall(self, earlier: "Outcome | None") -> "Outcome":
        """A try that may fail as the last one did does not take that cause off show."""
        if earlier and self.retry_of and earlier.message.startswith(self.retry_of):
            return replace(
                self, state="stalled", stalled=True, reason=earlier.reason, message=earlier.message
            )
        return self

    def back_off(self, repeats: int) -> float:
        """Seconds to the next run, after so many earlier runs in a row that ended the same way."""
        doubled = float(2 ** min(repeats, 30))
        if self.state == "failed" and not self.stalled:
            return min(_FIRST_RETRY * doubled, _LONGEST_RETRY)
        return min(_FIRST_LOOK * doubled, _LONGEST_LOOK, self.next_run_within or _LONGEST_LOOK)
