"""The user asks for a change, and asks again if the faults have made the operator give it up."""

import itertools
import time
from collections import Counter

from awx_operator.core.objects import condition, manifest
from awx_operator.spec.annotations import RETRY, Rotatable
from chaos.changes import plan
from chaos.changes.awx import SimulatedAwx
from chaos.changes.faults import Aimer
from chaos.changes.promises import KEY_SECRET, Promises
from chaos.changes.schema import NAME
from chaos.convergence import why
from chaos.patience import Patience
from chaos.violation import CONVERGENCE, Violation, raise_first

_DONE, _ROLLED_BACK = "done", "RolledBack"
_SECONDS_AT_REST = 0.4


def _every(seconds, chore):
    def when_due():
        nonlocal due
        if time.monotonic() >= due:
            chore()
            due = time.monotonic() + seconds

    due = 0
    return when_due


def _setback_in(state):
    return state.key_setback or state.setback


class Stories:
    """Its methods raise the first Violation."""

    def __init__(self, site, evidence, most_faults, patience):
        self._site, self._note, self._most_faults, self._patience = site, evidence.note, most_faults, patience
        self._pace, self._awx, self._aimer = site.pods.pace, SimulatedAwx(site), Aimer(site)
        self._promises = Promises(site, self._awx, evidence.log)
        self._numbers, self._versions, self._phase = itertools.count(2), ["24.6.1"], None
        self._story, self._faults, self._status = None, [], ""
        self.landed, self.missed, self.actions = Counter(), Counter(), Counter()
        site.chores += [
            self._note_phase,
            site.pods.tend,
            _every(0.2, self._awx.live),
            _every(0.5, lambda: raise_first(list(self._promises.always()))),
            _every(0.5, self._read_status),
            _every(1, self._aimer.hurry_retries),
        ]

    def open(self):
        awx = manifest("AWX", NAME, spec={"image": "quay.io/ansible/awx", "image_version": self._versions[0]})
        self._site.client.create(awx, self._site.namespace)
        self._rest(self._is_ready)

    def play(self, story):
        """How each attempt has ended."""
        self._note(story.name)
        self._story, self._faults = story, list(story.faults)
        plays = {plan.UPGRADE: self._upgrade, plan.ROLL_BACK: self._roll_back, plan.ROTATION: self._rotate}
        endings = list(plays[story.name]())
        self.actions.update(f"{story.name} ({ending})" for ending in endings)
        self.actions["job"] = len(self._awx.jobs)
        return endings

    def _upgrade(self, flaw=None):
        version = f"24.6.{next(self._numbers)}"
        self._site.pods.flaws[version] = flaw

        def is_done():
            if self._pace.state.migrated.endswith(f":{version}") and version not in self._versions:
                self._versions.append(version)
            return version in self._versions

        yield from self._attempts(
            {"spec": {"image_version": version}}, is_done, _ROLLED_BACK if flaw else _DONE
        )

    def _roll_back(self):
        for flaw in self._story.flaws:
            endings = list(self._upgrade(flaw))
            yield from ("let through unproven" if ending == _DONE else ending for ending in endings)
            if _ROLLED_BACK in endings:
                break
        self._site.patch("AWX", NAME, {"spec": {"image_version": self._versions[-1]}})
        self._rest(lambda: self._is_ready() and not self._setback)

    def _rotate(self):
        before = self._promises.key_in(KEY_SECRET)
        request = self._annotating(Rotatable.SECRET_KEY.annotation)
        yield from self._attempts(request, lambda: self._promises.key_in(KEY_SECRET) != before, _DONE)

    def _attempts(self, request, is_done, aim):
        while True:
            landed = self.landed.total()
            ending = self._attempt(request, is_done)
            yield ending
            if ending in (aim, _DONE):
                return
            if landed == self.landed.total():
                raise Violation(CONVERGENCE, f"with no fault to blame: {self._setback.message}")
            request = self._annotating(RETRY)

    def _attempt(self, request, is_done):
        site, pace, awx = self._site, self._pace, self._awx
        earlier = self._setback

        def ending():
            state = pace.state
            if state.change.phase:
                return None
            if (setback := _setback_in(state)) and setback != earlier:
                return setback.reason
            return _DONE if is_done() else None

        # The change finds a job that runs until the AWX's status names it, and rows that no backup has.
        awx.has_users, awx.has_long_job, pace.faults = True, True, self._faults
        self._bear(lambda: [] if awx.running else [Violation(CONVERGENCE, "no job starts")])
        self._note(f"user  {request}")
        site.patch("AWX", NAME, request)
        while not (result := ending()):
            self._bear(lambda: [] if ending() or pace.next_in(pace.phase) else [self._standstill()])
            if fault := pace.next_in(pace.phase):
                self._inject(fault)
        pace.faults = []
        self._note(f"{result} {self._setback.message}")
        self._rest(self._is_ready if result == _DONE else lambda: self._is_stalled_with(result))
        return result

    def _inject(self, fault):
        if self.landed.total() >= self._most_faults:
            self._faults.remove(fault)
        elif hit := self._aimer.inject(fault):
            self.landed[self._story.name, hit[0], fault.kind] += 1
            self._note(f"{fault}: {hit[1]}, in {hit[0]}")
        else:
            self.missed[self._story.name, fault.phase, fault.kind] += 1
            self._note(f"{fault}: no victim")

    def _rest(self, has_verdict):
        """Nothing here starts a run: the operator must get there by itself."""

        def obstacles():
            if holds := self._promises.holds():
                return holds if has_verdict() else [self._standstill()]
            if not has_verdict() or self._pace.phase:
                return [self._standstill()]
            if self._awx.unfinished:
                return [Violation(CONVERGENCE, f"{self._awx.unfinished[0]} does not end")]
            return [] if self._site.operator.is_idle() else [Violation(CONVERGENCE, "runs do not cease")]

        self._awx.has_users = self._awx.has_long_job = False
        self._bear(obstacles, _SECONDS_AT_REST)
        raise_first(list(self._promises.at_rest(self._versions)))
        self._note("at rest")

    def _bear(self, obstacles, interval=0.02):
        patience = Patience(self._patience)
        while found := obstacles():
            patience.bear(found)
            self._site.sleep(interval)

    @property
    def _setback(self):
        return _setback_in(self._pace.state)

    def _standstill(self):
        return Violation(CONVERGENCE, f"the AWX stays in phase '{self._pace.phase}', with {self._status}")

    def _is_ready(self):
        return bool(self._verdict("Ready"))

    def _is_stalled_with(self, reason):
        return self._verdict("Stalled").get("reason") == reason

    def _verdict(self, kind):
        awx = self._site.get("AWX", NAME)
        found = condition(awx, kind) or {}
        return found if found.get("observedGeneration") == awx["metadata"]["generation"] else {}

    def _annotating(self, key):
        return {"metadata": {"annotations": {key: str(next(self._numbers))}}}

    def _read_status(self):
        self._status = why(self._site.get("AWX", NAME) or {})
        if self._status.startswith("Draining") and any(job in self._status for job in self._awx.running):
            self._awx.has_long_job = False

    def _note_phase(self):
        if self._phase is not (phase := self._pace.phase):
            self._phase = phase
            self._note(f"phase {phase or 'none'}")
