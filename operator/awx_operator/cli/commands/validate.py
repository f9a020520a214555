"""`awx-operator validate`."""

import argparse
from dataclasses import asdict

from awx_operator.cli import output
from awx_operator.cli.exits import Exit
from awx_operator.cli.files.inputs import read_inputs
from awx_operator.cli.masking import Masker


def run(flags: argparse.Namespace) -> Exit:
    inputs = read_inputs(flags.files, Masker(), required=True)
    errors = sum(problem.is_error for problem in inputs.problems)
    warnings = len(inputs.problems) - errors
    valid = not errors and not (flags.strict and warnings)
    if flags.output == "json":
        problems = [asdict(problem) for problem in inputs.problems]
        output.print_json({"valid": valid, "resources": len(inputs.resources), "problems": problems})
    else:
        for problem in inputs.problems:
            print(problem)
        tally = f"{output.counted(errors, 'error')}, {output.counted(warnings, 'warning')}"
        print(f"{output.counted(len(inputs.resources), 'resource')} checked: {tally}")
    return Exit.OK if valid else Exit.PROBLEM
