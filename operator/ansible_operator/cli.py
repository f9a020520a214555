"""The `ansible-operator` command, in parts from which another operator can build its own."""

import argparse
import platform
import sys
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from ansible_operator.base.build import COMMIT, VERSION
from ansible_operator.base.errors import FatalError
from ansible_operator.config.flags import add_flags, settings_from
from ansible_operator.process.lean_imports import leave_out_the_unused
from ansible_operator.process.memory import keep_heap_compact

if TYPE_CHECKING:
    Commands = argparse._SubParsersAction[argparse.ArgumentParser]


class _OneLineErrors(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


class _Version(argparse.Action):
    """argparse's own would wrap the line."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        parser.exit(_version(parser.prog))


def program_parser(program: str, description: str) -> argparse.ArgumentParser:
    """With `--version`. It tells a mistake in one line, and so do its commands."""
    parser = _OneLineErrors(prog=program, description=description)
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    return parser


def add_run_command(commands: "Commands", content: Path | None = None, reconcile_period: str = "10h") -> None:
    """`content` is a bundled folder with watches.yaml, playbooks and roles."""
    summary = "watch resources and run their playbooks"
    parser = commands.add_parser("run", help=summary, description=summary, allow_abbrev=False)
    add_flags(parser, watches_file=(content or Path()) / "watches.yaml", reconcile_period=reconcile_period)
    parser.set_defaults(command=partial(_run, content))


def add_version_command(commands: "Commands", program: str) -> None:
    commands.add_parser("version", help="print the version").set_defaults(command=lambda _: _version(program))


def dispatch(parser: argparse.ArgumentParser) -> NoReturn:
    """Call the `command` default of the chosen subcommand, and exit with what it returns."""
    words = sys.argv[1:]
    while "--ansible-args" in words[:-1]:  # argparse would take a value such as -vvv for another flag
        place = words.index("--ansible-args")
        words[place : place + 2] = ["=".join(words[place : place + 2])]
    flags = parser.parse_args(words)
    sys.exit(flags.command(flags))


def main() -> NoReturn:
    parser = program_parser("ansible-operator", "A runtime for Ansible operators.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    add_run_command(commands)
    summary = "list what an operator for the Go runtime would do differently here"
    checking = commands.add_parser("check", help=summary, description=summary, allow_abbrev=False)
    add_flags(checking, watches_file=Path("watches.yaml"), reconcile_period="10h")
    checking.set_defaults(command=_check)
    add_version_command(commands, "ansible-operator")
    dispatch(parser)


def _check(flags: argparse.Namespace) -> int:
    from ansible_operator.check import check

    try:
        return check(settings_from(flags, base=Path.cwd()))
    except FatalError as error:
        sys.exit(str(error))


def _run(content: Path | None, flags: argparse.Namespace) -> int:
    keep_heap_compact()
    leave_out_the_unused()
    # Imported here, so that --help and other commands start at once.
    from ansible_operator.app import run_operator
    from ansible_operator.telemetry import logs

    logs.configure(
        level=flags.zap_log_level or ("debug" if flags.zap_devel else "info"),
        console=flags.zap_encoder == "console" or (flags.zap_devel and not flags.zap_encoder),
        time_encoding=flags.zap_time_encoding,
        stack_traces=flags.zap_stacktrace_level != "panic",
    )
    bundled = content is not None and flags.watches_file == content / "watches.yaml"
    try:
        run_operator(settings_from(flags, base=content if content and bundled else Path.cwd()), content)
    except FatalError as error:
        logs.get_logger("cmd").error(str(error))
        return 1
    return 0


def _version(program: str) -> int:
    client = metadata.version("kubernetes")
    facts = {
        f"{program} version": VERSION,
        "commit": COMMIT,
        # As in the Go runtime, the release that the client was made for. Client 34 is for 1.34.
        "kubernetes version": f"1.{client.partition('.')[0]}",
        "ansible-core version": metadata.version("ansible-core"),
        "python version": platform.python_version(),
        "python client version": client,
    }
    print(", ".join(f'{name}: "{value}"' for name, value in facts.items()))
    return 0
