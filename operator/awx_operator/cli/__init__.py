"""The `awx-operator` command."""

import argparse
import os
import sys
from pathlib import Path

from ansible_operator.cli import add_run_command, add_version_command, dispatch, program_parser


def content_folder() -> Path:
    """Where watches.yaml, roles/ and playbooks/ are: inside a wheel's package, or at a checkout's root."""
    package = Path(__file__).resolve().parents[1]
    packaged = package / "content"
    return packaged if packaged.is_dir() else package.parents[1]


def build_parser(program: str) -> argparse.ArgumentParser:
    parser = program_parser(program, "Runs AWX on Kubernetes.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    if sys.argv[1:2] != ["run"]:  # the operator keeps whatever it imports for as long as it runs
        from awx_operator.cli import arguments

        arguments.add_commands(parser, commands)
        sys.argv[1:] = arguments.command_first(sys.argv[1:])
    add_run_command(commands, content=content_folder(), reconcile_period="0s")
    add_version_command(commands, "awx-operator")
    return parser


def main() -> None:
    parser = build_parser("kubectl awx" if Path(sys.argv[0]).name == "kubectl-awx" else "awx-operator")
    if "_ARGCOMPLETE" in os.environ:
        from awx_operator.cli import completion

        completion.for_shell(parser)
    dispatch(parser)
