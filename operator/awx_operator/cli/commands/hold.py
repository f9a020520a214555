"""`awx-operator hold`."""

import argparse

from awx_operator.cli.exits import Exit
from awx_operator.cli.live.api import connect
from awx_operator.cli.live.instances import find_awx
from awx_operator.cli.operations import change
from awx_operator.core.objects import name_of
from awx_operator.spec.annotations import HOLD, Hold

_RESULTS = {
    Hold.ALL: "starts no job",
    Hold.SCHEDULES: "starts no scheduled job",
    Hold.NONE: "runs jobs and schedules",
}


def run(flags: argparse.Namespace) -> Exit:
    return set_hold(flags, Hold.SCHEDULES if flags.schedules else Hold.ALL)


def set_hold(flags: argparse.Namespace, hold: Hold) -> Exit:
    with connect(flags) as api:
        awx = find_awx(api, flags.awx)
        change.state_of(api, awx)
        change.send(api, awx, {HOLD: hold.value or None})
        success = f"AWX {name_of(awx)} {_RESULTS[hold]}"
        return change.follow(api, awx, flags, lambda _, state: state.hold is hold, success)
