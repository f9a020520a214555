"""`awx-operator status`."""

import argparse
import itertools
import json
from collections.abc import Iterator
from pathlib import Path

from rich.live import Live

from awx_operator.cli import output
from awx_operator.cli.exits import CommandError, Exit
from awx_operator.cli.health.report import report
from awx_operator.cli.health.tree import draw
from awx_operator.cli.health.verdict import EXITS
from awx_operator.cli.live.api import connect
from awx_operator.cli.live.instances import find_awx
from awx_operator.cli.live.polling import poll
from awx_operator.core.objects import Object, name_of

_SECONDS_BETWEEN_LOOKS = 2


def run(flags: argparse.Namespace) -> Exit:
    with connect(flags) as api:
        name = name_of(find_awx(api, flags.name))

        def look() -> Object:
            return report(api, find_awx(api, name), _read(flags.operator_log) if flags.operator_log else None)

        if flags.watch:
            changes = (
                seen for seen, _ in itertools.groupby(poll(look, _SECONDS_BETWEEN_LOOKS, flags.timeout))
            )
            return EXITS[_watch(changes, as_json=flags.output == "json")["state"]]
        seen = look()
    if flags.output == "json":
        output.print_json(seen)
    else:
        output.console().print(draw(seen))
    return EXITS[seen["state"]]


def _watch(changes: Iterator[Object], *, as_json: bool) -> Object:
    """The last that was shown."""
    console = output.console()
    if console.is_terminal and not as_json:
        seen = next(changes)
        with Live(console=console, get_renderable=lambda: draw(seen), refresh_per_second=2):
            for seen in changes:  # noqa: B007 - the display reads it
                pass
        return seen
    for seen in changes:
        if as_json:
            print(json.dumps(seen), flush=True)
        else:
            console.print(draw(seen), "")
    return seen


def _read(file: str) -> str:
    try:
        return Path(file).read_text(errors="replace")
    except OSError as error:
        raise CommandError(f"cannot read {file}: {error.strerror}") from None
