"""`awx-operator completion`."""

import argparse

from awx_operator.cli.completion import script
from awx_operator.cli.exits import Exit


def run(flags: argparse.Namespace) -> Exit:
    print(script(flags.shell))
    return Exit.OK
