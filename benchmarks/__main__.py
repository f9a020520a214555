"""Measure what a reconcile and a fleet cost, beside plain Ansible in the same run."""

import argparse
import json
import os
import shlex
import sys
from dataclasses import asdict
from pathlib import Path

from rich.console import Console

from ansible_operator.base.errors import FatalError
from awx_operator.demo.trial import sample
from benchmarks.awx import measure_awx
from benchmarks.clutter import measure_clutter
from benchmarks.contender import Contender, Peer
from benchmarks.fleet import measure_fleet
from benchmarks.installation import fresh_installation
from benchmarks.old_backups import measure_old_backups
from benchmarks.others.trial import measure_operator
from benchmarks.plain import baseline_task
from benchmarks.report import Report
from benchmarks.shards import measure_shards
from benchmarks.stock_role import measure_stock_role
from benchmarks.tables import show
from kube_sandbox import Sandbox, SandboxError, load_objects
from kube_sandbox.tools import tool

PARTS = ["awx", "stock", "fleet", "backups", "clutter", "shards"]
_APART = "BENCHMARK_HAS_OWN_NETWORK"


def measure(report: Report, part: str, options: argparse.Namespace) -> None:
    """Each part has a new cluster."""
    contender = Peer(options.peer_command) if options.peer_command else Contender()
    if part in ("baseline", "stock"):
        with Sandbox() as sandbox:
            if part == "baseline":
                report.baseline = baseline_task(sandbox, options.repetitions)
            else:
                report.stock = measure_stock_role(sandbox, contender, options.repetitions)
        return
    inputs = list(load_objects(options.resource or sample()))
    if [obj["kind"] for obj in inputs].count("AWX") != 1:
        raise SandboxError(f"{options.resource} must hold exactly one AWX")
    for size in (options.instances // 10, options.instances) if part == "fleet" else (options.instances,):
        with fresh_installation(contender, inputs) as site:
            if part == "awx":
                report.awx = measure_awx(site, options.repetitions, options.idle_seconds)
            elif part == "fleet":
                report.fleets.append(measure_fleet(site, size, options.repetitions))
            elif part == "backups":
                report.old_backups = measure_old_backups(site, size * 10)
            elif part == "clutter":
                report.clutter = measure_clutter(site, size * 100)
            else:
                report.shards = measure_shards(site, size * 9 // 10)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--only", choices=PARTS, action="append", help="measure this part; may be repeated")
    add("--repetitions", type=int, default=5, help="of each short measurement (default: 5)")
    add("--idle-seconds", type=int, default=65, help="to watch an idle operator (default: 65)")
    add("--instances", type=int, default=100, help="in a fleet; other counts follow it (default: 100)")
    add("--resource", type=Path, metavar="FILE", help="an AWX to use instead of awx-demo")
    add("--peer-command", type=shlex.split, metavar="COMMAND", help="measure the operator that this starts")
    add("--operator", type=Path, action="append", default=[], metavar="FOLDER", help="try this operator")
    add("--json", type=Path, metavar="FILE", help="also write every repetition there")
    options = parser.parse_args()
    if min(options.repetitions, options.idle_seconds) < 1:
        parser.error("--repetitions and --idle-seconds must be at least 1")
    if options.instances < 20:
        parser.error("--instances must be at least 20")
    if options.peer_command and "shards" in (options.only or []):
        parser.error("--only shards needs this operator's flags and log, so it takes no --peer-command")
    usual = [part for part in PARTS if part != "shards" or not options.peer_command]
    options.only = options.only or ([] if options.operator else usual)
    return options


def leave_the_network() -> None:
    """`osdk_metric` posts to a fixed port, whoever listens there, and others' roles may ask for anything."""
    if os.environ.get(_APART):
        return
    tool("kubectl")  # while it can still be fetched
    start = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", *sys.orig_argv]
    os.execvpe("unshare", ["unshare", "--net", "--map-root-user", *start], os.environ | {_APART: "1"})


def main() -> None:
    options = parse_options()
    if options.operator:
        leave_the_network()
    report, failures = Report(options.repetitions), []
    try:
        for part in ["baseline"] * bool({"awx", "fleet", "backups"} & set(options.only)) + options.only:
            print(f"Measuring: {part}", file=sys.stderr)
            try:
                measure(report, part, options)
            except (SandboxError, OSError) as error:
                failures.append(f"{part}: {error}")
        for folder in options.operator:
            print(f"Measuring: {folder}", file=sys.stderr)
            try:
                report.operators.append(measure_operator(folder, options.repetitions))
            except (SandboxError, FatalError, OSError) as error:
                failures.append(f"{folder}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    show(report, Console(highlight=False, width=None if sys.stdout.isatty() else 130))
    try:
        if options.json:
            options.json.write_text(json.dumps(asdict(report), indent=2) + "\n")
    except OSError as error:
        failures.append(str(error))
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
