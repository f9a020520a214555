"""`make soak`: one operator process under steady churn, whose costs must stay flat."""

import argparse
import re
import shlex
import sys
import time
from pathlib import Path

import psutil

from chaos import flatness, schedule
from chaos.evidence import Evidence
from chaos.planted import LEAK, source_with
from chaos.referee import Referee
from chaos.seeds import unwind_on_signals
from chaos.site import SIMULATED, Site
from chaos.violation import CRASH, GROWTH, Violation
from kube_sandbox import SandboxError
from support.paths import ROOT

# A new operator or warm parent would hide what the old one had leaked. A shim that is frozen early
# brings a new warm parent. Outlasting this Lease would take a minute each time.
_FATAL = (
    "kill-operator",
    "terminate-operator",
    "freeze-shim",
    "freeze-operator-past-lease",
    "silence-past-lease",
)
_SURVIVED = tuple(kind for kind in schedule.FAULTS if kind not in _FATAL and "warm-parent" not in kind)
_LEASE_SECONDS = 60  # longer than any outage here


def main():
    parser = argparse.ArgumentParser(prog="python -m chaos.soak", description="See docs/internals/chaos.md.")
    parser.add_argument("--minutes", type=float, default=30, help="(default: 30)")
    parser.add_argument("--seed", type=int, default=1, help="(default: 1)")
    parser.add_argument("--planted", action="store_true", help="plant a leak, which every series must show")
    flags = parser.parse_args()
    print(SIMULATED, flush=True)
    if not flags.planted:
        return int(_soak(flags.seed, flags.minutes, ROOT) is not None)
    with source_with(LEAK) as source:
        violation = _soak(flags.seed, 0, source)
    caught = str(violation) == str(_growth(flatness.ALLOWANCES))
    print("Caught" if caught else "MISSED")
    return int(not caught)


def _soak(seed, minutes, source):
    """The violation, if there is one."""
    evidence = Evidence("soak")
    with (
        Site(evidence.log, source=source, lease_seconds=_LEASE_SECONDS) as site,
        Referee(site, evidence.note, spare_warm_parent=True) as referee,
    ):
        try:
            _judge(_churn(site, referee, seed, minutes))
        except Violation as violation:
            evidence.save_objects(site)
            print(f"VIOLATION: {violation}")
            print(f'  Replay: make soak SOAK="{shlex.join(sys.argv[1:])}"')
            print(f"  The operator's log and the steps are in {evidence.folder}")
            return violation
    evidence.discard()
    return None


def _churn(site, referee, seed, minutes):
    """A sample after each round but the first, which has no restore yet."""
    began, samples, pids = time.monotonic(), [], None
    print(f"\n{'minute':>7}{'actions':>9}{'faults':>8}", *(f"{name:>12}" for name in flatness.ALLOWANCES))
    for steps in schedule.rounds(seed, _SURVIVED):
        referee.play(steps)
        referee.check()
        tree = [psutil.Process(site.operator.process.pid), *site.operator.process.descendants()]
        if (pids := pids or [process.pid for process in tree]) != [process.pid for process in tree]:
            raise Violation(CRASH, "the operator or its warm parent was replaced")
        minute = (time.monotonic() - began) / 60
        if referee.rounds > 1:
            samples.append(_sample(site.operator, tree))
            counts = f"{minute:7.1f}{referee.actions.total():9}{referee.landed.total():8}"
            print(counts, *(f"{value:12g}" for value in samples[-1].values()), flush=True)
        if minute >= minutes and len(samples) >= flatness.FEWEST_SAMPLES:
            break
    return samples


def _sample(operator, tree):
    return {
        "PSS MiB": round(operator.process.pss() / 2**20, 1),
        "anon MiB": round(sum(map(_anonymous_kib, tree)) / 1024, 1),
        "descriptors": sum(process.num_fds() for process in tree),
        "threads": sum(process.num_threads() for process in tree),
        "disk KiB": sum(path.lstat().st_blocks for path in operator.scratch.rglob("*")) // 2,
    }


def _anonymous_kib(process):
    return int(re.search(r"Pss_Anon: +(\d+)", Path(f"/proc/{process.pid}/smaps_rollup").read_text())[1])


def _judge(samples):
    print(f"\n{'Median':12}{'2nd quarter':>13}{'last quarter':>14}{'limit':>9}")
    grown = []
    for name, allowance in flatness.ALLOWANCES.items():
        verdict = flatness.judge([sample[name] for sample in samples], allowance)
        word = "flat" if verdict.is_flat else "GROWS"
        print(f"{name:12}{verdict.early:13.1f}{verdict.late:14.1f}{verdict.limit:9.1f}  {word}")
        grown += [] if verdict.is_flat else [name]
    if grown:
        raise _growth(grown)


def _growth(names):
    return Violation(GROWTH, ", ".join(names))


if __name__ == "__main__":
    unwind_on_signals()
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
    except SandboxError as error:
        print(f"soak: {error}", file=sys.stderr)
        sys.exit(2)
