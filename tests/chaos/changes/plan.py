"""Which changes the user asks for and which faults meet them, as a pure function of the seed."""

import itertools
import random
from dataclasses import dataclass

from awx_operator.instance.phases import Changing as C

UPGRADE, ROLL_BACK, ROTATION = STORIES = ("upgrade", "roll-back", "rotation")
OPERATOR, JOB, DATABASE = KINDS = ("operator", "Job", "database")
# Each phase gets these too, since they cost little while the change recovers from the first three.
_EXTRAS = (OPERATOR, JOB, JOB, DATABASE, DATABASE, DATABASE)
_TO_THE_WORK = (C.CHECKING, C.DRAINING, C.STOPPING, C.BACKING_UP, C.WORKING)
# An upgrade comes to its last two only if faults make the operator give it up.
PHASES = {
    UPGRADE: (*_TO_THE_WORK, C.PROVING, C.ROLLING_BACK, C.RESUMING),
    ROLL_BACK: (*_TO_THE_WORK, C.PROVING, C.ROLLING_BACK, C.RESUMING),
    ROTATION: (*_TO_THE_WORK, C.RESUMING),
}
# What can be wrong with a version.
CRASHES, FAILS_TO_MIGRATE = "its pods crash", "its migration fails"
# Where a Job's script stands while the faults of its phase come.
BEFORE, MIDWAY, AFTER = POINTS = ("before", "midway", "after")
# When a fault comes: right after the one before it, once the operator has dealt with that one,
# only if its victim is soon back from the last one, or in the run that ends the phase.
AT_ONCE, IN_PEACE, IF_THERE, AT_THE_END = "at once", "in peace", "if there", "at the end"


@dataclass(frozen=True)
class Fault:
    phase: C
    kind: str
    point: str
    moment: str
    delay: float
    pick: int  # chooses the victim, and how it dies

    def __str__(self):
        return f"fault {self.phase} {self.kind} {self.moment} +{self.delay} s, {self.point} pick={self.pick}"


@dataclass(frozen=True)
class Story:
    name: str
    flaws: tuple[str, ...]  # of the versions that the user tries, until one is rolled back
    faults: tuple[Fault, ...]


def stories(seed, kinds=STORIES):
    """Without end. Every kind comes once before any repeats."""
    dice = random.Random(f"changes {seed}")
    for number in itertools.count(seed):
        for name in dice.sample(kinds, len(kinds)):
            flaws = (CRASHES, FAILS_TO_MIGRATE)[number % 2 :] if name == ROLL_BACK else ()
            faults = (fault for phase in PHASES[name] for fault in _faults(dice, phase))
            yield Story(name, flaws, tuple(faults))


def _faults(dice, phase):
    """One of each kind, then extras. A guard dies with the database, so the first Job goes before that."""
    point, first = dice.choice(POINTS), [JOB, DATABASE]
    first.insert(dice.randrange(3), OPERATOR)
    extras = dice.sample(_EXTRAS, len(_EXTRAS))
    kinds = [*first, *extras]
    moments = [dice.choice([AT_ONCE, AT_ONCE, IN_PEACE]) for _ in first] + [IF_THERE] * len(extras)
    if kinds[-1] == OPERATOR:
        moments[-1] = AT_THE_END
    for kind, moment in zip(kinds, moments, strict=True):
        yield Fault(phase, kind, point, moment, dice.randrange(5) / 10, dice.randrange(1000))
