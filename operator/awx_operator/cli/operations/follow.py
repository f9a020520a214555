"""Creating a backup, drill or restore, and following it. The operator's work outlives the command."""

import argparse
import time
from collections.abc import Callable
from dataclasses import asdict

from awx_operator.cli import output
from awx_operator.cli.exits import CommandError, Exit
from awx_operator.cli.health.verdict import EXITS, UNSEEN, Verdict, verdict
from awx_operator.cli.live.api import Api
from awx_operator.cli.live.polling import poll
from awx_operator.cli.operations.progress import progress
from awx_operator.core.objects import Object, condition, name_of

_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_TO_BE_SEEN = 15
# Upstream's operator can be `Successful` without having done the work.
_PROOF = {"AWXBackup": "backupDirectory", "AWXDrill": "passed", "AWXRestore": "restoreComplete"}
# For an option of a backup: the status field that shows its result, and what that is called.
_PROOF_OF_OPTIONS = {"verify": ("verified", "verification"), "s3": ("s3URL", "copy")}


def preview(api: Api, resource: Object, flags: argparse.Namespace) -> Exit:
    placed = resource | {"metadata": resource["metadata"] | {"namespace": api.namespace}}
    if flags.output == "json":
        output.print_json(placed)
    else:
        print(output.as_yaml(placed), end="")
    return Exit.OK


def carry_out(
    api: Api, resource: Object, flags: argparse.Namespace, success: Callable[[Object], str]
) -> Exit:
    """`success` words the status of one that is done."""
    kind, name = resource["kind"], name_of(resource)
    latest = api.call("POST", api.served(kind).path(api.namespace), resource, fieldManager="awx-operator")
    output.remark(f"{kind} {name} created")
    found = Verdict("Reconciling", UNSEEN, "")
    later = f"see `kubectl -n {api.namespace} get {kind.lower()} {name}`"
    if not flags.no_wait:
        try:
            latest, found = _follow(api, latest, flags.timeout)
        except KeyboardInterrupt:
            output.remark(f"The work goes on; {later}")
            raise
    status = {key: value for key, value in latest.get("status", {}).items() if key != "conditions"}
    if flags.output == "json":
        output.print_json(
            {"kind": kind, "name": name, "namespace": api.namespace, **asdict(found), "status": status}
        )
    elif found.state == "Ready":
        lacking = " or ".join(_unproven(latest).values())
        print(success(status) + (lacking and f"; its Job reported no {lacking}"))
    elif found.state == "Stalled":
        state = "has failed" if status.get("passed") is False else "is stalled"
        print(f"{kind} {name} {state}: {': '.join(filter(None, [found.reason, found.message]))}")
        if not status.get("completionTime"):
            output.remark(f"The resource stays, and the operator may yet go on with it; {later}")
    elif flags.no_wait:
        output.remark(f"To follow it, {later}")
    else:
        print(f"{kind} {name} has not finished, and the work goes on; {later}")
    return Exit.OK if flags.no_wait else EXITS[found.state]


def _follow(api: Api, created: Object, timeout: float) -> tuple[Object, Verdict]:
    kind, name, started, shown = created["kind"], name_of(created), time.monotonic(), ""

    def look() -> tuple[Object, Verdict]:
        live = api.get(kind, name)
        if live is None or live["metadata"]["uid"] != created["metadata"]["uid"]:
            raise CommandError(f"{kind} {name} was deleted")
        found = verdict(api, live)
        if found.state == "Ready" and not live["status"].get(_PROOF[kind]):
            found = Verdict("Reconciling", found.reason, f"Waiting for status.{_PROOF[kind]}")
        elif found.state == "Ready" and not condition(live, "Ready") and (ignored := _unproven(live)):
            # Upstream's CRD accepts any field, and its operator passes over those that it lacks.
            message = f"It ended with no sign of {' or '.join(ignored)}; upstream's operator lacks that"
            found = Verdict("Stalled", "FieldIgnored", message)
        return live, found

    with progress() as show:
        for live, found in poll(look, _SECONDS_BETWEEN_LOOKS, timeout):
            if found.state != "Reconciling":
                break
            text, amount = found.message or found.reason, live.get("status", {}).get("progress", "")
            if amount not in text:
                text += f": {amount}"
            if found.reason == UNSEEN and time.monotonic() - started > _SECONDS_TO_BE_SEEN:
                text += "; is it running? Ask `awx-operator doctor`"
            if text != shown:
                show(shown := text)
    return live, found


def _unproven(live: Object) -> dict[str, str]:
    """The options of a finished backup that left no result, each with what is lacking."""
    return {
        option: result
        for option, (field, result) in _PROOF_OF_OPTIONS.items()
        if live["kind"] == "AWXBackup" and live["spec"].get(option) and not live["status"].get(field)
    }
