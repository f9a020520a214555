"""`make chaos`."""

import argparse
import multiprocessing
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed

from chaos import planted, schedule
from chaos.seeds import play_in_child, unwind_on_signals
from chaos.site import SIMULATED
from kube_sandbox import SandboxError


def main():
    flags = _parser().parse_args()
    if flags.schedule:
        for seed in flags.seed:
            _print_schedule(seed, flags.faults, flags.only)
        return 0
    print(SIMULATED, flush=True)
    if flags.planted is not None:
        caught = [planted.is_caught(name) for name in flags.planted or planted.PLANTS]
        return int(not all(caught))
    began = time.monotonic()
    results = _play_all(flags)
    landed, missed, actions = (
        sum((getattr(result, name) for result in results), Counter())
        for name in ("landed", "missed", "actions")
    )
    print(f"\n{'Fault':28}{'landed':>7}{'no victim':>11}")
    for kind in flags.only:
        print(f"{kind:28}{landed[kind]:7}{missed[kind]:11}")
    print("\nActions:", ", ".join(f"{count} {verb}" for verb, count in sorted(actions.items())))
    violations = sum(bool(result.violation) for result in results)
    print(
        f"Faults: {landed.total()}. Seeds: {len(results)}. Violations: {violations}. "
        f"Time: {time.monotonic() - began:.0f} s."
    )
    return int(violations > 0)


def _play_all(flags):
    # A process for each seed, since each adopts and reaps orphans.
    with ProcessPoolExecutor(flags.jobs, max_tasks_per_child=1) as pool:
        plays = [pool.submit(play_in_child, seed, flags.faults, flags.only) for seed in flags.seed]
        try:
            return [_reported(play.result(), flags) for play in as_completed(plays)]
        except KeyboardInterrupt:
            for child in multiprocessing.active_children():
                child.terminate()
            raise


def _reported(result, flags):
    seed = result.seed
    if result.violation:
        only = "" if flags.only == schedule.FAULTS else f" --only {','.join(flags.only)}"
        print(f"VIOLATION in seed {seed}: {result.violation}")
        print(f'  Replay: make chaos CHAOS="--seed {seed} --faults {flags.faults}{only}"')
    if result.violation or flags.keep:
        print(f"  The operator's log and the steps are in {result.evidence.folder}", flush=True)
    else:
        result.evidence.discard()
    return result


def _print_schedule(seed, faults, kinds):
    for number, steps in enumerate(schedule.rounds(seed, kinds), 1):
        print(f"seed {seed}, round {number}", *steps, sep="\n  ")
        if (faults := faults - sum(isinstance(step, schedule.Fault) for step in steps)) <= 0:
            return


def seeds(text):
    ranges = [part.partition("-") for part in text.split(",")]
    found = [seed for first, _, last in ranges for seed in range(int(first), int(last or first) + 1)]
    if not found:
        raise ValueError(text)
    return found


def _kinds(text):
    if unknown := set(text.split(",")) - set(schedule.FAULTS):
        raise argparse.ArgumentTypeError(f"{min(unknown)!r} is not one of {', '.join(schedule.FAULTS)}")
    return tuple(kind for kind in schedule.FAULTS if kind in text.split(","))


def _parser():
    parser = argparse.ArgumentParser(prog="python -m chaos", description="See docs/chaos.md.")
    parser.add_argument("--seed", type=seeds, default=[1], help="such as 7, 1-10 or 3,5 (default: 1)")
    parser.add_argument("--faults", type=int, default=50, help="to land for each seed (default: 50)")
    parser.add_argument("--jobs", type=int, default=1, help="seeds to play at once (default: 1)")
    parser.add_argument("--only", type=_kinds, default=schedule.FAULTS, help="kinds of fault, with commas")
    parser.add_argument("--schedule", action="store_true", help="print the steps, and run nothing")
    parser.add_argument("--keep", action="store_true", help="keep the logs of seeds that pass too")
    parser.add_argument(
        "--planted", nargs="*", choices=planted.PLANTS, help="plant these bugs, or all; each must be caught"
    )
    return parser


if __name__ == "__main__":
    unwind_on_signals()
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
    except SandboxError as error:
        print(f"chaos: {error}", file=sys.stderr)
        sys.exit(2)
