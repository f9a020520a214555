"""Completes commands and flags: for a shell, and for `kubectl awx`."""

import argparse
import io
import os
import shlex
import sys

import argcomplete

from awx_operator.cli import build_parser

_OR_FILES, _NO_FILES = ":0", ":4"  # what kubectl is to offer when there is no choice


def script(shell: str) -> str:
    return argcomplete.shellcode(["awx-operator"], shell=shell)


def for_shell(parser: argparse.ArgumentParser) -> None:
    """Answers that script, and exits."""
    argcomplete.autocomplete(parser, always_complete_options=False)


def for_kubectl() -> None:
    """`kubectl_complete-awx`: kubectl gives the words so far, and reads one choice a line."""
    *typed, last = sys.argv[1:] or [""]
    line = f"{shlex.join(['awx-operator', *typed])} {last}"
    os.environ.update(_ARGCOMPLETE="1", _ARGCOMPLETE_IFS="\n", COMP_LINE=line, COMP_POINT=str(len(line)))
    choices = io.StringIO()
    argcomplete.autocomplete(
        build_parser("kubectl awx"),
        always_complete_options=False,
        append_space=False,
        default_completer=argcomplete.completers.ChoicesCompleter([]),
        output_stream=choices,
        exit_method=lambda _=0: None,
    )
    print(*choices.getvalue().splitlines(), _NO_FILES if choices.getvalue() else _OR_FILES, sep="\n")
