"""One seed from start to end, on a cluster of its own."""

import itertools
import os
import signal
import tempfile
import time
import traceback
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from chaos import comebacks, schedule
from chaos.changes import plan
from chaos.changes.pods import ChangePods
from chaos.changes.stories import Stories
from chaos.evidence import Evidence
from chaos.referee import PATIENCE, Referee
from chaos.site import Site
from chaos.violation import HARNESS, Violation
from support.paths import ROOT
from support.s3 import running_bucket

_LONG_LEASE_SECONDS = 60  # no comeback is about the Lease, so a busy machine must not cost it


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

    def play():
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
                return

    evidence = Evidence(f"seed-{seed}")
    with Site(evidence.log, source=source) as site, Referee(site, evidence.note, patience) as referee:
        violation = _first_violation(play, site, evidence)
    return Result(seed, referee.landed, referee.missed, referee.actions, violation, evidence)


def play_comebacks(seed, count, kinds=comebacks.SCENES, *, source=ROOT, patience=PATIENCE):
    def timed(name, step, *arguments):
        began = time.monotonic()
        step(*arguments)
        print(f"seed {seed}, comebacks: {name}, at rest after {time.monotonic() - began:.0f} s", flush=True)

    def play():
        timed("the opening", story.open, kinds)
        for kind, fault in itertools.islice(comebacks.scenes(seed, kinds), count):
            timed(kind, story.play, kind, fault)
        timed("a last backup", story.close)

    evidence = Evidence(f"comebacks-{seed}")
    with (
        tempfile.TemporaryDirectory(prefix="chaos-bucket-") as folder,
        running_bucket(Path(folder)) as bucket,
        Site(
            evidence.log, source=source, lease_seconds=_LONG_LEASE_SECONDS, home="home", hurried=False
        ) as site,
    ):
        story = comebacks.Comebacks(site, bucket, evidence.note, seed, patience)
        violation = _first_violation(play, site, evidence)
    return Result(seed, story.landed, story.missed, story.actions, violation, evidence)


def play_changes(seed, faults, kinds=plan.STORIES, *, source=ROOT, patience=PATIENCE):
    """Stories are played until `faults` have landed. These are counted by story, phase and kind."""

    def play():
        stories.open()
        for story in plan.stories(seed, kinds):
            began = time.monotonic()
            endings = stories.play(story)
            print(
                f"seed {seed}, {story.name}: {', then '.join(endings)}; "
                f"{stories.landed.total()} faults so far; at rest after {time.monotonic() - began:.0f} s",
                flush=True,
            )
            if stories.landed.total() >= faults:
                return

    evidence = Evidence(f"changes-{seed}")
    with Site(evidence.log, source=source, lease_seconds=None, hurried=False, pods=ChangePods) as site:
        stories = Stories(site, evidence, faults, patience)
        violation = _first_violation(play, site, evidence)
    return Result(seed, stories.landed, stories.missed, stories.actions, violation, evidence)


def _first_violation(play, site, evidence):
    try:
        play()
    except Violation as found:
        evidence.save_objects(site)
        return found
    except Exception:  # it must not cost the other seeds' results
        return Violation(HARNESS, traceback.format_exc())
    return None


def play_in_child(play, *arguments, **options):
    unwind_on_signals()
    try:
        return play(*arguments, **options)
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
