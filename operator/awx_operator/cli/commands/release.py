"""`awx-operator release`."""

import argparse

from awx_operator.cli.commands.hold import set_hold
from awx_operator.cli.exits import Exit
from awx_operator.spec.annotations import Hold


def run(flags: argparse.Namespace) -> Exit:
    return set_hold(flags, Hold.NONE)
