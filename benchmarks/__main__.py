"""Measure what a reconcile costs, beside plain Ansible in the same run."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from rich.console import Console

from awx_operator.demo.trial import sample
from benchmarks.awx import measure_awx
from benchmarks.plain import baseline_task
from benchmarks.report import Report
from benchmarks.stock_role import measure_stock_role
from kube_sandbox import Sandbox, SandboxError, load_objects


def measure(options: argparse.Namespace) -> Report:
    report = Report(options.repetitions)
    inputs = list(load_objects(options.resource or sample()))
    if [obj["kind"] for obj in inputs].count("AWX") != 1:
        raise SandboxError(f"{options.resource} must hold exactly one AWX")
    with Sandbox() as sandbox:
        if options.only != "stock":
            print("Measuring the baseline task", file=sys.stderr)
            report.baseline = baseline_task(sandbox, options.repetitions)
            print("Measuring the AWX operator", file=sys.stderr)
            report.awx = measure_awx(sandbox, inputs, options.repetitions, options.idle_seconds)
        if options.only != "awx":
            print("Measuring the stock role", file=sys.stderr)
            report.stock = measure_stock_role(sandbox, options.repetitions)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--repetitions", type=int, default=5, help="of each measurement (default: 5)")
    parser.add_argument(
        "--idle-seconds", type=int, default=65, help="to watch an idle operator (default: 65)"
    )
    parser.add_argument("--only", choices=["awx", "stock"], help="measure one half")
    parser.add_argument("--resource", type=Path, metavar="FILE", help="an AWX to use instead of awx-demo")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every repetition there")
    options = parser.parse_args()
    if min(options.repetitions, options.idle_seconds) < 1:
        parser.error("--repetitions and --idle-seconds must be at least 1")
    try:
        report = measure(options)
        report.show(Console(highlight=False, width=None if sys.stdout.isatty() else 120))
        if options.json:
            options.json.write_text(json.dumps(asdict(report), indent=2) + "\n")
    except KeyboardInterrupt:
        sys.exit(130)
    except (SandboxError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
