"""What the user does and which faults come, as a pure function of the seed."""

import itertools
import json
import random
from dataclasses import dataclass, field

# How many cards each fault has in the deck. One that holds the operator up for seconds has few.
DECK = {
    "kill-module": 2,
    "freeze-module": 1,
    "kill-worker": 7,
    "freeze-worker": 1,
    "kill-playbook": 4,
    "freeze-playbook": 1,
    "kill-keeper": 3,
    "freeze-keeper": 1,
    "kill-shim": 3,
    "freeze-shim": 1,
    "kill-warm-parent": 1,
    "freeze-warm-parent": 1,
    "kill-operator": 2,
    "terminate-operator": 1,
    "freeze-operator": 2,
    "freeze-operator-past-lease": 1,
    "compact-etcd": 4,
    "cut-connections": 6,
    "refuse-connections": 2,
    "black-hole": 2,
    "silence-past-lease": 1,
    "strand-connections": 1,
    "strand-watches": 2,
    "answer-429": 3,
    "answer-500": 4,
    "delete-deployment": 4,
    "delete-statefulset": 2,
    "delete-service": 3,
    "delete-configmap": 3,
    "delete-state": 3,
    "delete-derived-secret": 2,
    "delete-job": 4,
    "delete-pod": 4,
}
RESTART = "restart-api-server"
FAULTS = (*DECK, RESTART)
_BLINDING = ("strand-watches", "refuse-connections", "black-hole")
_MENDED = ("delete-deployment", "delete-statefulset", "delete-service", "delete-configmap")
_FIRST_FAULTS, _STORM_FAULTS, _STORMS_PER_RESTART = 12, 44, 6
_EDITS = {
    "web_replicas": [1, 2],
    "task_replicas": [1, 2],
    "ingress_type": ["ingress", "none"],
    "service_labels": ["tier: front", "team: blue", None],
    "task_annotations": ["note: one", "other: two", None],
    "web_extra_env": ["- {name: COLOUR, value: red}", "- {name: SHAPE, value: round}", None],
    "extra_settings": [[{"setting": "MAX_PAGE_SIZE", "value": 500}], None],
}


@dataclass(frozen=True)
class Action:
    verb: str
    name: str
    details: dict = field(default_factory=dict)

    def __str__(self):
        return f"user  {self.verb} {self.name} {json.dumps(self.details) if self.details else ''}".rstrip()


@dataclass(frozen=True)
class Cue:
    """The next steps wait for a restore to get so far, or they would all come before its late phases."""

    restore: str
    awx: str
    phase: str

    def __str__(self):
        return f"cue   {self.restore} is {self.phase}"


@dataclass(frozen=True)
class Fault:
    kind: str
    pick: int  # chooses among the possible victims
    seconds: float  # how long it lasts, if it does
    pause: float  # before the next step

    def __str__(self):
        return f"fault {self.kind} pick={self.pick} seconds={self.seconds} pause={self.pause}"


def rounds(seed, kinds=FAULTS):
    """Lists of steps, without end. Each storm is followed by a lull, and leaves the same population."""
    story, weather = _Story(random.Random(f"story {seed}")), _Weather(random.Random(f"faults {seed}"), kinds)
    yield weather.around(story.opening(), [], _FIRST_FAULTS)
    for number in itertools.count():
        yield weather.around(*story.chapter(), _STORM_FAULTS, restart=number % _STORMS_PER_RESTART == 0)
        if lull := weather.lull():
            yield lull


class _Story:
    """Two instances and two backups. No name is used twice."""

    def __init__(self, dice):
        self._dice, self._numbers = dice, itertools.count(1)
        self._instances, self._backups, self._restores = [], [], []

    def opening(self):
        first, second = self._create(), self._create()
        return [first, second, self._back_up(first.name), self._edit(second.name), self._back_up(second.name)]

    def chapter(self):
        """The actions, and the scenes that follow them."""
        dice = self._dice
        leaving = self._instances.pop(dice.randrange(2))
        (staying,) = self._instances
        dropped = self._backups.pop(dice.randrange(2))
        (source,) = self._backups
        threads = [[Action("delete-restore", name)] for name in self._restores]
        threads += [
            [self._edit(leaving), Action("delete", leaving)],
            [Action("delete-backup", dropped, {"clean": dice.random() < 0.75})],
            [self._edit(staying), self._edit(staying)],
            [self._back_up(staying)],
        ]
        self._restores = [self._name("restore")]
        if dice.random() < 0.4:
            target = self._name("awx")
            self._instances.append(target)
        else:
            target, new = staying, self._create()
            threads.append([new, self._edit(new.name)])
        threads.append([Action("restore", self._restores[0], {"backup": source, "into": target})])
        scenes = [[Cue(self._restores[0], target, phase)] for phase in ("stopping", "loading", "switched")]
        if target == staying and dice.random() < 0.35:
            scenes[dice.randrange(2)].append(Action("delete-restore", self._restores.pop()))
        if dice.random() < 0.3:
            given_up = self._back_up(staying)
            threads.append([given_up, Action("delete-backup", self._backups.pop(), {"clean": True})])
        return _interleaved(dice, threads), scenes

    def _name(self, prefix):
        return f"{prefix}{next(self._numbers)}"

    def _create(self):
        self._instances.append(self._name("awx"))
        return Action("create", self._instances[-1], {"web_replicas": 1, "task_replicas": 1})

    def _edit(self, name):
        fields = self._dice.sample(sorted(_EDITS), 2)
        return Action("edit", name, {key: self._dice.choice(_EDITS[key]) for key in fields})

    def _back_up(self, name):
        self._backups.append(self._name("backup"))
        return Action("back-up", self._backups[-1], {"of": name})


class _Weather:
    def __init__(self, dice, kinds):
        self._dice, self._kinds = dice, kinds
        self._cards = self._deal([kind for kind in kinds for _ in range(DECK.get(kind, 0))] or [RESTART])

    def around(self, actions, scenes, count, *, restart=False):
        kinds = list(itertools.islice(self._cards, count))
        if restart and RESTART in self._kinds:
            kinds[self._dice.randrange(count - 8)] = RESTART  # early enough for a short run
        faults, share = map(self._fault, kinds), count // (len(scenes) + 2)
        steps = [actions[0], *_interleaved(self._dice, [actions[1:], list(itertools.islice(faults, share))])]
        for scene in [[], *scenes]:
            steps += [*scene, *itertools.islice(faults, share)]
        return [*steps, *faults]

    def lull(self):
        """A child goes while the operator cannot see. Nothing else starts a run, so a lost event shows."""
        kinds = [self._dice.choice(_BLINDING), self._dice.choice(_MENDED), "compact-etcd"]
        return [Fault(kind, self._dice.randrange(1000), 1.0, 0.0) for kind in kinds if kind in self._kinds]

    def _deal(self, deck):
        while True:
            yield from self._dice.sample(deck, len(deck))

    def _fault(self, kind):
        dice = self._dice
        return Fault(kind, dice.randrange(1000), dice.randrange(3, 16) / 10, dice.randrange(6) / 10)


def _interleaved(dice, threads):
    """Each thread keeps its own order."""
    turns = [steps for thread in threads for steps in [iter(thread)] * len(thread)]
    dice.shuffle(turns)
    return [next(steps) for steps in turns]
