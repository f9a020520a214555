"""Showing a plan, and asking whether to go ahead."""

import sys
from collections.abc import Sequence

from awx_operator.cli import output
from awx_operator.cli.exits import CommandError


def confirmed(warning: str, word: str) -> bool:
    """`warning` goes on from "this"."""
    if not sys.stdin.isatty():
        raise CommandError(f"this {warning}; give --yes to go ahead")
    print(f"This {warning}.\nType {word} to go ahead: ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip() != word:
        output.remark(f"That is not {word}, so nothing was done")
        return False
    return True


def show_plan(title: str, steps: Sequence[str]) -> None:
    print(
        "\n".join([f"{title}:", *(f"  {number}. {step}" for number, step in enumerate(steps, 1))]), flush=True
    )
