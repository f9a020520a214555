"""A resource's state in one word and one sentence, under either operator and either set of CRDs."""

from dataclasses import dataclass
from typing import Literal

from awx_operator.cli.exits import Exit
from awx_operator.cli.live.api import Api, Refused
from awx_operator.core.objects import Object, condition, is_terminating

State = Literal["Ready", "Reconciling", "Stalled"]
EXITS: dict[str, Exit] = {"Ready": Exit.OK, "Stalled": Exit.PROBLEM, "Reconciling": Exit.PENDING}
UNSEEN = "NotSeen"
_OURS: dict[str, State] = {"Stalled": "Stalled", "Reconciling": "Reconciling", "Ready": "Ready"}
_UPSTREAMS: dict[str, State] = {"Failure": "Stalled", "Successful": "Ready", "Running": "Reconciling"}


@dataclass(frozen=True)
class Verdict:
    state: State
    reason: str
    message: str


def verdict(api: Api, resource: Object) -> Verdict:
    status, generation = resource.get("status", {}), resource["metadata"].get("generation")
    if is_terminating(resource):
        return Verdict("Reconciling", "Deleting", "It is being deleted")
    if status.get("observedGeneration", generation) != generation:
        return Verdict("Reconciling", UNSEEN, "The operator has not acted on the latest change yet")
    for types in (_OURS, _UPSTREAMS):
        for name, state in types.items():
            if found := condition(resource, name):
                return Verdict(state, found.get("reason", ""), _message(api, resource, found))
    return Verdict("Reconciling", UNSEEN, "Waiting for the operator to act on it")


def warnings(api: Api, resource: Object) -> list[str]:
    found = condition(resource, "Warnings")
    return (_message(api, resource, found) or found.get("reason", "")).splitlines() if found else []


def hold(api: Api, resource: Object) -> str:
    found = condition(resource, "Held")
    return (_message(api, resource, found) or found.get("reason", "")) if found else ""


def _message(api: Api, resource: Object, found: Object) -> str:
    """Upstream's CRDs drop a condition's message, which then only its Event has."""
    if found.get("message") or not found.get("reason"):
        return str(found.get("message", ""))
    try:
        events = api.select(
            "Event", fields=f"involvedObject.uid={resource['metadata']['uid']},reason={found['reason']}"
        )
    except Refused as error:
        if not error.is_forbidden:
            raise
        return "The message is in an Event, which you may not read"
    newest: Object = max(events, key=lambda event: int(event["metadata"]["resourceVersion"]), default={})
    return str(newest.get("message", ""))
