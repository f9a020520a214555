"""Why another resource, which this one waits for, will not get on until a person acts."""

from awx_operator.core.findings import Finding, stalled, waiting
from awx_operator.core.objects import Object, condition, name_of


def pause_of(resource: Object | None) -> Finding | None:
    if not resource or (condition(resource, "Reconciling") or {}).get("reason") != "Paused":
        return None
    subject = f"{resource['kind']} {name_of(resource)}"
    return stalled("Paused", f"{subject} is paused; remove its `paused` annotation")


def trouble_of(resource: Object) -> Finding | None:
    if found := condition(resource, "Stalled"):
        words = found.get("message") or "see its Events"
        return stalled(found["reason"], f"{resource['kind']} {name_of(resource)}: {words}")
    return pause_of(resource)


def waiting_for(awx: Object, message: str) -> list[Finding]:
    """The AWX's own trouble, if it has any, is the cause of the wait."""
    return [*filter(None, [trouble_of(awx)]), waiting("WaitingForAWX", message)]
