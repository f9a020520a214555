"""Conditions as pure functions: the Go runtime's three, and the three that GitOps tools read."""

from collections.abc import Collection
from typing import Any

from ansible_operator.controller.outcome import Outcome
from ansible_operator.kube.objects import Obj

RUNNING, SUCCESSFUL, FAILURE = "Running", "Successful", "Failure"
READY, RECONCILING, STALLED, WARNING = "Ready", "Reconciling", "Stalled", "Warnings"
UPSTREAM_TYPES = (RUNNING, SUCCESSFUL, FAILURE)
HEALTH_TYPES = (READY, RECONCILING, STALLED)
# A condition is not rewritten for a difference in these alone.
_INCIDENTAL = ("lastTransitionTime", "ansibleResult")
_UNDER_WAY = "Running", "Running reconciliation"


def conditions_of(resource: Obj) -> list[Any]:
    status = resource.get("status")
    conditions = status.get("conditions") if isinstance(status, dict) else None
    return conditions if isinstance(conditions, list) else []


def find(conditions: list[Any], type_: str) -> Obj:
    return next((c for c in conditions if isinstance(c, dict) and c.get("type") == type_), {})


def is_true(conditions: list[Any], type_: str) -> bool:
    return find(conditions, type_).get("status") == "True"


def _condition(type_: str, holds: bool, reason: str, message: str, **more: Any) -> Obj:
    extras = {name: value for name, value in more.items() if value is not None}
    return {"type": type_, "status": str(holds), "reason": reason, "message": message, **extras}


def _health(true_type: str, reason: str, message: str, generation: int | None) -> list[Obj]:
    return [
        _condition(t, t == true_type, reason, message, observedGeneration=generation) for t in HEALTH_TYPES
    ]


def health_type(outcome: Outcome) -> str:
    """The one of the three that is true."""
    return READY if outcome.state == "succeeded" else STALLED if outcome.stalled else RECONCILING


def at_start(current: list[Any], generation: int | None, changed: bool) -> list[Obj]:
    """`changed` is false for the retry of a failed run, whose cause stays on show meanwhile."""
    wanted = [_condition(RUNNING, True, *_UNDER_WAY)]
    if successful := find(current, SUCCESSFUL):
        wanted.append(successful | {"status": "False"})
    return wanted + (
        _health(RECONCILING, "Progressing", "A run is under way.", generation) if changed else []
    )


def at_end(current: list[Any], outcome: Outcome, generation: int | None) -> list[Obj]:
    result = outcome.statistics
    if outcome.state == "succeeded":
        wanted = [
            _condition(RUNNING, True, "Successful", "Awaiting next reconciliation", ansibleResult=result),
            _condition(SUCCESSFUL, True, "Successful", "Last reconciliation succeeded"),
            _condition(FAILURE, False, "", ""),
        ]
    else:
        waiting = outcome.state == "waiting"
        failure = _condition(FAILURE, True, "Failed", outcome.message, ansibleResult=result)
        wanted = [
            _condition(RUNNING, waiting, *_UNDER_WAY),
            _condition(SUCCESSFUL, False, "", ""),
            _condition(FAILURE, False, "", "") if waiting else failure,
        ]
    wanted += _health(health_type(outcome), outcome.reason, outcome.message, generation)
    if warnings := outcome.warnings:
        message = "\n".join(warning.message for warning in warnings[:20])
        wanted.append(_condition(WARNING, True, warnings[0].reason, message, observedGeneration=generation))
    elif outcome.state == "succeeded" and find(current, WARNING):  # a run that ends early has not seen all
        wanted.append(_condition(WARNING, False, "NoWarnings", "", observedGeneration=generation))
    return wanted + [
        _condition(own.type, own.holds, own.reason, own.message, observedGeneration=generation)
        for own in outcome.conditions
    ]


def role_keeps_ready(current: list[Any]) -> bool:
    """Ours always has the words of `Reconciling`. One that differs was set by the role, and is left to it."""
    ready, reconciling = find(current, READY), find(current, RECONCILING)
    return bool(ready) and any(ready.get(name) != reconciling.get(name) for name in ("reason", "message"))


def merged(current: list[Any], wanted: list[Obj], pruned: Collection[str], now: str) -> list[Any]:
    """Others' conditions stay whole. `pruned` are the fields that the CRD does not store."""

    def essence(condition: Obj) -> Obj:
        return {k: v for k, v in condition.items() if k not in _INCIDENTAL and k not in pruned}

    conditions = list(current)
    for condition in wanted:
        old = find(current, condition["type"])
        if essence(old) != essence(condition):
            since = old.get("lastTransitionTime") if old.get("status") == condition["status"] else None
            new = condition | {"lastTransitionTime": since or now}
            if old:
                conditions[conditions.index(old)] = new
            else:
                conditions.append(new)
    return conditions
