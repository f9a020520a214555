"""Asking an AWX for a change, and following it. The work is the operator's, and outlives the command."""

import argparse
import time
from collections.abc import Callable
from datetime import UTC, datetime

from awx_operator.cli import output
from awx_operator.cli.exits import CommandError, Exit
from awx_operator.cli.health.verdict import Verdict, verdict
from awx_operator.cli.live.api import Api
from awx_operator.cli.live.polling import poll
from awx_operator.cli.operations.progress import progress
from awx_operator.core.findings import Stalled
from awx_operator.core.objects import Object, name_of
from awx_operator.instance.state import State
from awx_operator.manifests.names import Names
from awx_operator.spec.annotations import Annotations
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.parse import parse_spec

# Under upstream's CRD, and for an annotation, nothing tells whether a stall is from before the request.
_SECONDS_TO_BE_SEEN = 20


def token() -> str:
    """A value that an annotation has not had before."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def state_of(api: Api, awx: Object) -> State:
    found = api.get("ConfigMap", Names(name_of(awx)).state)
    if not found:
        raise CommandError(f"this operator has not taken AWX {name_of(awx)} over; ask `awx-operator doctor`")
    try:
        return State.load(found)
    except Stalled as problem:
        raise CommandError(str(problem)) from None


def read(awx: Object) -> tuple[AWXSpec, Annotations]:
    try:
        spec, _ = parse_spec(AWXSpec, awx)
        return spec, Annotations.read(awx, spec)
    except Stalled as problem:
        raise CommandError(str(problem)) from None


def refuse_if_inactive(awx: Object) -> None:
    spec, _ = read(awx)
    if spec.idle_deployment or not spec.auto_upgrade:
        cure = "idle_deployment to false" if spec.idle_deployment else "auto_upgrade to true"
        raise CommandError(f"AWX {name_of(awx)} takes no changes; first set its {cure}")


def draining_step(awx: Object) -> str:
    minutes = read(awx)[1].drain_timeout.total_seconds() / 60
    return f"Hold new jobs, and wait for the running ones (new jobs start again after {minutes:g} min)"


def send(api: Api, awx: Object, annotations: Object, spec: Object | None = None) -> None:
    body = {"metadata": {"uid": awx["metadata"]["uid"], "annotations": annotations}}
    path = api.served("AWX").key(api.namespace, name_of(awx)).path
    patch = body | ({"spec": spec} if spec else {})
    api.call("PATCH", path, patch, "application/merge-patch+json", fieldManager="awx-operator")


def follow(
    api: Api, awx: Object, flags: argparse.Namespace, is_done: Callable[[Object, State], bool], success: str
) -> Exit:
    """`awx` is as it was before the request."""
    name, started, shown = name_of(awx), time.monotonic(), ""
    later = f"see `awx-operator status {name} -n {api.namespace} --watch`"
    if flags.no_wait:
        output.remark(f"To follow it, {later}")
        return Exit.OK

    def look() -> tuple[Object, State, Verdict]:
        live = api.get("AWX", name)
        if live is None:
            raise CommandError(f"AWX {name} was deleted")
        return live, state_of(api, live), verdict(api, live)

    before, is_news = verdict(api, awx), False
    with progress() as show:
        for live, state, found in poll(look, 0.5, flags.timeout):
            is_news = is_news or found != before or time.monotonic() - started > _SECONDS_TO_BE_SEEN
            is_serving = found.state == "Ready" or found.reason == state.setback.reason
            if is_serving and not state.change.phase and is_done(live, state):
                print(success)
                return Exit.OK
            # While it starts AWX, the operator itself decides what becomes of a trouble.
            if found.state == "Stalled" and is_news and not state.change.starts_awx:
                print(f"AWX {name} is stalled: {found.reason}: {found.message}")
                return Exit.PROBLEM
            if found.state != "Ready" and is_news and (text := f"{found.reason}: {found.message}") != shown:
                show(shown := text)
    print(f"AWX {name} has not finished, and the work goes on; {later}")
    return Exit.PENDING
