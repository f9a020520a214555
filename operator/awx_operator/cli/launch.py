"""Runs a command, and turns whatever goes wrong into one line and an exit code."""

import argparse
import importlib
import io
import os
import sys

from awx_operator.cli.exits import CommandError, Exit

_DEBUG = "AWX_OPERATOR_TRACEBACK"


def launch(name: str, flags: argparse.Namespace) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Imported here, so that --help starts at once.
        code: Exit = importlib.import_module(f"awx_operator.cli.commands.{name}").run(flags)
        sys.stdout.flush()
        return code
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.PIPE_CLOSED
    except CommandError as error:
        problem = str(error)
    except Exception as error:
        if os.environ.get(_DEBUG):
            raise
        # Its text could quote a secret.
        problem = f"unexpected {type(error).__name__}; set {_DEBUG}=1 for the details, and report it"
    print(f"awx-operator {name}: {' '.join(problem.split())}", file=sys.stderr)
    return Exit.ERROR
