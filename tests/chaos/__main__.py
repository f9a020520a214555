"""`make chaos`."""

import argparse
import itertools
import multiprocessing
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from chaos import comebacks, planted, schedule
from chaos.changes import plan, table
from chaos.seeds import play_changes, play_comebacks, play_in_child, play_seed, unwind_on_signals
from chaos.site import SIMULATED
from kube_sandbox import SandboxError
from support.paths import ROOT

_KINDS = (*schedule.FAULTS, *comebacks.SCENES)


def main():
    flags = _parser().parse_args()
    flags.fault_kinds = tuple(kind for kind in schedule.FAULTS if kind in flags.only and flags.faults)
    flags.scenes = tuple(kind for kind in comebacks.SCENES if kind in flags.only and flags.comebacks != 0)
    if flags.changes is not None:
        flags.changes, flags.fault_kinds, flags.scenes = tuple(flags.changes or plan.STORIES), (), ()
    flags.comebacks = (flags.comebacks or len(flags.scenes)) if flags.scenes else 0
    if flags.schedule:
        for seed in flags.seed:
            _print_schedule(seed, flags.faults, flags.fault_kinds)
            _print_stories(seed, flags.faults, flags.changes)
            for kind, fault in itertools.islice(comebacks.scenes(seed, flags.scenes), flags.comebacks):
                print(f"seed {seed}, comeback {kind}", fault, sep="\n  ")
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
    if flags.changes:
        print("", *table.lines(landed, missed, flags.changes), sep="\n")
    else:
        print(f"\n{'Fault':28}{'landed':>7}{'no victim':>11}")
        for kind in (kind for kind in schedule.FAULTS if kind in flags.fault_kinds or landed[kind]):
            print(f"{kind:28}{landed[kind]:7}{missed[kind]:11}")
    print("\nActions:", ", ".join(f"{count} {verb}" for verb, count in sorted(actions.items())))
    violations = sum(bool(result.violation) for result in results)
    print(
        f"Faults: {landed.total()}. Seeds: {len(flags.seed)}. Violations: {violations}. "
        f"Time: {time.monotonic() - began:.0f} s."
    )
    return int(violations > 0)


def _play_all(flags):
    stories = " ".join(flags.changes or ())
    # A process for each seed, since each adopts and reaps orphans.
    with ProcessPoolExecutor(flags.jobs, max_tasks_per_child=1) as pool:
        parts = [
            (play_seed, flags.faults, flags.fault_kinds, f"--faults {flags.faults} --comebacks 0"),
            (play_comebacks, flags.comebacks, flags.scenes, f"--faults 0 --comebacks {flags.comebacks}"),
            (play_changes, flags.faults, flags.changes, f"--faults {flags.faults} --changes {stories}"),
        ]
        plays = {
            pool.submit(play_in_child, play, seed, count, kinds, source=flags.source): replay
            for seed in flags.seed
            for play, count, kinds, replay in parts
            if kinds
        }
        try:
            return [_reported(play.result(), flags, plays[play]) for play in as_completed(plays)]
        except KeyboardInterrupt:
            for child in multiprocessing.active_children():
                child.terminate()
            raise


def _reported(result, flags, replay):
    seed = result.seed
    if result.violation:
        replay += "" if flags.only == _KINDS else f" --only {','.join(flags.only)}"
        replay += "" if flags.source == ROOT else f" --source {flags.source}"
        print(f"VIOLATION in seed {seed}: {result.violation}")
        print(f'  Replay: make chaos CHAOS="--seed {seed} {replay}"')
    if result.violation or flags.keep:
        print(f"  The operator's log and the steps are in {result.evidence.folder}", flush=True)
    else:
        result.evidence.discard()
    return result


def _print_schedule(seed, faults, kinds):
    for number, steps in enumerate(schedule.rounds(seed, kinds) if kinds else [], 1):
        print(f"seed {seed}, round {number}", *steps, sep="\n  ")
        if (faults := faults - sum(isinstance(step, schedule.Fault) for step in steps)) <= 0:
            return


def _print_stories(seed, faults, kinds):
    for story in plan.stories(seed, kinds) if kinds else []:
        print(f"seed {seed}, {story.name}", *story.flaws, *story.faults, sep="\n  ")
        if (faults := faults - len(story.faults)) <= 0:
            return


def seeds(text):
    ranges = [part.partition("-") for part in text.split(",")]
    found = [seed for first, _, last in ranges for seed in range(int(first), int(last or first) + 1)]
    if not found:
        raise ValueError(text)
    return found


def _kinds(text):
    if unknown := set(text.split(",")) - set(_KINDS):
        raise argparse.ArgumentTypeError(f"{min(unknown)!r} is not one of {', '.join(_KINDS)}")
    return tuple(kind for kind in _KINDS if kind in text.split(","))


def _parser():
    parser = argparse.ArgumentParser(prog="python -m chaos", description="See docs/internals/chaos.md.")
    parser.add_argument("--seed", type=seeds, default=[1], help="such as 7, 1-10 or 3,5 (default: 1)")
    parser.add_argument("--faults", type=int, default=50, help="to land for each seed (default: 50)")
    parser.add_argument("--jobs", type=int, default=1, help="seeds to play at once (default: 1)")
    parser.add_argument("--only", type=_kinds, default=_KINDS, help="kinds of fault or comeback, with commas")
    parser.add_argument("--comebacks", type=int, help="for each seed (default: one of each kind)")
    parser.add_argument(
        "--changes", nargs="*", choices=plan.STORIES, help="play only these stories of changes, or all three"
    )
    parser.add_argument(
        "--source",
        type=lambda text: Path(text).resolve(),
        default=ROOT,
        help="the checkout whose operator runs",
    )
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
