"""One seed from start to end, on a cluster of its own."""

import os
import signal
import time
import traceback
from collections import Counter
from dataclasses import dataclass

from chaos import schedule
from chaos.evidence import Evidence
from chaos.referee import PATIENCE, Referee
from chaos.site import Site
from chaos.violation import HARNESS, Violation
from support.paths import ROOT


@dataclass(frozen=True)
class Result:
    seed: int
    landed: Counter
    missed: Counter
    actions: Counter
    violation: Violation | None
    evidence: Evidence


def play_seed(seed, faults, kinds=schedule.FAULTS, *, source=ROOT, patience=PATIENCE):
    """Rounds are played until `faults` have landed."""
    evidence, violation = Evidence(f"seed-{seed}"), None
    with Site(evidence.log, source=source) as site, Referee(site, evidence.journal, patience) as referee:
        try:
            for steps in schedule.rounds(seed, kinds):
                began = time.monotonic()
                referee.play(steps, faults)
                played = time.monotonic()
                referee.check()
                print(
                    f"seed {seed}, round {referee.rounds}: {referee.landed.total()} faults so far, "
                    f"{site.operator.restarts} operator restarts; played in {played - began:.0f} s, "
                    f"at rest {time.monotonic() - played:.0f} s later",
                    flush=True,
                )
                if referee.landed.total() >= faults:
                    break
        except Violation as found:
            violation = found
            evidence.save_objects(site)
        except Exception:  # it must not cost the other seeds' results
            violation = Violation(HARNESS, traceback.format_exc())
    return Result(seed, referee.landed, referee.missed, referee.actions, violation, evidence)


def play_in_child(*arguments):
    unwind_on_signals()
    try:
        return play_seed(*arguments)
    except KeyboardInterrupt:
        os._exit(130)  # which breaks the pool, so that it starts no further seed


def unwind_on_signals():
    """The first one stops the servers, and a second does not cut that short."""

    def interrupt(*_):
        handle(lambda *_: None)
        raise KeyboardInterrupt

    def handle(handler):
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, handler)

    handle(interrupt)
