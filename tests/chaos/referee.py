"""Plays a round on a site, lets it heal, and checks the promises."""

from collections import Counter
from functools import partial

from awx_operator.core.objects import condition, name_of
from awx_operator.instance.lock import lock_name
from awx_operator.instance.phases import (
    Restoring,
)
from awx_operator.manifests.names import Names
from chaos import convergence, process_tree
from chaos.backup_ledger import BackupLedger
from chaos.faults import Injector
from chaos.patience import Patience
from chaos.schedule import Action, Cue
from chaos.secret_ledger import SecretLedger
from chaos.user import User, has_failed
from chaos.violation import CONVERGENCE, DATA, Violation, raise_first

# A failed Job is made again after 30 s, and a resource that waits is looked at within 60 s.
PATIENCE = 120
_SECONDS_AT_REST, _SECONDS_FOR_A_CUE = 0.5, 45
_PHASES = (Restoring.STOPPING, Restoring.LOADING, Restoring.SWITCHING, Restoring.SWITCHED)


class Referee:
    """A context manager. Its methods raise the first Violation."""

    def __init__(self, site, note, patience=PATIENCE, *, spare_warm_parent=False):
        self._site, self._note, self._patience = site, note, patience
        self._secrets = SecretLedger(site)
        self._backups = BackupLedger(site, self._secrets)
        self._user = User(site, self._backups, self._secrets)
        self._injector = Injector(site, spare_warm_parent=spare_warm_parent)
        self.landed, self.missed, self.actions, self.rounds = Counter(), Counter(), Counter(), 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._secrets.close()

    def play(self, steps, most_faults=None):
        """Faults beyond `most_faults`, over all rounds, are left out."""
        self.rounds += 1
        self._note(f"round {self.rounds}")
        self._user.delete_safety_backups()
        for step in steps:
            if isinstance(step, Action):
                self._user.do(step)
                self.actions[step.verb] += 1
                self._note(step)
            elif isinstance(step, Cue):
                reached = self._site.wait_until(partial(self._has_come, step), _SECONDS_FOR_A_CUE, 0.1)
                self._note(f"{step}: {reached or 'not reached'}")
            elif most_faults is None or self.landed.total() < most_faults:
                victim = self._injector.inject(step)
                (self.landed if victim else self.missed)[step.kind] += 1
                self._note(f"{step}: {victim or 'no victim'}")
                self._site.sleep(step.pause)

    def check(self):
        """Nothing here starts a run: the operator must get there by itself."""
        site, user = self._site, self._user
        self._note("healing")
        site.wait_until(lambda: not site.is_cut_off, self._patience)
        site.relay.heal()
        self._await_rest()
        raise_first(list(user.expect_safety_backups()))
        for findings in (self._secrets.close_round(), self._backups.close_round(), self._lost_data()):
            raise_first(list(findings))
        self._note("at rest")
        user.work(f"round {self.rounds}")
        user.tidy()
        site.relay.requests.clear()
        process_tree.reap_adopted(site.operator.process.pid)

    def _has_come(self, cue):
        restore = self._site.get("AWXRestore", cue.restore)
        turn = (self._site.get("ConfigMap", lock_name(cue.awx)) or {}).get("data", {})
        if turn.get("name") == cue.restore and turn["phase"] not in _PHASES[: _PHASES.index(cue.phase)]:
            return turn["phase"]
        return (not restore or condition(restore, "Ready") or has_failed(restore)) and "over"

    def _await_rest(self):
        patience, resting = Patience(self._patience), False
        while True:
            raise_first([*self._secrets.violations(), *self._backups.violations()])
            self._user.retry_failed_loads(self._injector.disturbed)
            obstacle = next(self._obstacles(), None)
            if resting and not obstacle:
                return
            patience.bear([obstacle] if obstacle else [])
            resting = not obstacle
            self._site.sleep(_SECONDS_AT_REST)

    def _obstacles(self):
        """The cheapest checks come first."""
        site, user, operator = self._site, self._user, self._site.operator
        backups = self._backups.names | set(map(name_of, user.safety_backups()))
        wanted = {"AWXRestore": user.restores.keys(), "AWXBackup": backups}
        yield from convergence.unsettled_resources(site, wanted | {"AWX": user.instances.keys()})
        if not operator.is_idle():
            yield Violation(CONVERGENCE, "runs do not cease" if operator.leads else "no operator leads")
        yield from operator.leftovers()
        yield from convergence.unsettled_objects(site, user.instances)

    def _lost_data(self):
        databases = self._site.databases
        for name, wish in self._user.instances.items():
            if (rows := databases.rows(Names(name).database)) not in wish.rows:
                yield Violation(DATA, f"{name} has the rows {rows}, and not one of {wish.rows}")
            if schemas := databases.schemas_set_aside(Names(name).database):
                yield Violation(CONVERGENCE, f"the database of {name} still has {schemas}")
