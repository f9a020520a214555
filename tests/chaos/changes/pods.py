"""The node's runtime for one instance that is changed: its Jobs, its database, and its simulated AWX pods."""

import time
from dataclasses import dataclass, replace

from awx_operator.core.objects import label, name_of, secret_values
from awx_operator.instance.phases import Changing
from awx_operator.manifests.guard import AWX_PYTHON, GUARD
from awx_operator.manifests.jobs import PURPOSE_LABEL
from chaos.changes import plan
from chaos.changes.job_work import ChangeWork, GuardWork, mounted_key, version_of
from chaos.changes.pace import Pace
from chaos.changes.schema import NAMES
from chaos.changes.server import DatabaseServer
from chaos.job_pods import JobPods
from kube_sandbox.answers import Reply
from kube_sandbox.pod_status import Exited, Fate, Running, Waiting

_STARTING, _UP = Waiting("ContainerCreating", "", None), Running(ready=True)
_CRASHING = Exited(1, "Error", "ImportError: simulated")
_SECONDS_FOR_THE_DATABASE = 0.5
# A Job's pod is said to have ended so long ago, and Kubernetes then makes the next one at once.
_BACK_OFF_SECONDS = 20


@dataclass
class Resident:
    """A pod of web, task or the database."""

    name: str
    part: str  # the name of its workload
    born: float
    version: str = ""
    key: bytes = b""  # as it was when the pod was made
    fate: Fate = _STARTING
    is_leaving: bool = False


class ChangePods(JobPods):
    def __init__(self, sandbox, tenants):
        super().__init__(sandbox, tenants)
        (self._tenant,) = tenants.values()
        self.pace, self.server = Pace(self._tenant), DatabaseServer(self._tenant.databases.server)
        self.flaws = {}  # by version
        self.before_change = lambda work: None  # is called as a pod is about to change the data
        self._residents = {}

    def fate(self, pod):
        uid, purpose = pod["metadata"]["uid"], label(pod, PURPOSE_LABEL)
        if purpose == "initialise":
            return None
        if purpose:
            if uid not in self._works:
                self._works[uid] = (GuardWork if purpose == GUARD else ChangeWork)(self, pod)
            fate = self._works[uid].fate
            return replace(fate, seconds_ago=_BACK_OFF_SECONDS) if isinstance(fate, Exited) else fate
        if uid not in self._residents:
            self._residents[uid] = self._admit(pod)
        return self._residents[uid].fate

    def stop(self, pod):
        if resident := self._residents.get(pod["metadata"]["uid"]):
            resident.is_leaving = True
            if self._lingers(resident):
                return False
            del self._residents[pod["metadata"]["uid"]]
        return super().stop(pod)

    def answer(self, name, command):
        return Reply(stdout="HTTP 200\n") if command[0] == AWX_PYTHON else super().answer(name, command)

    def close(self):
        super().close()
        self.pace.close()
        self.server.close()

    def up(self, *parts):
        """A pod that is told to end takes no more work."""
        residents = list(self._residents.values())
        return [item for item in residents if item.part in parts and item.fate == _UP and not item.is_leaving]

    def at_work(self):
        return [work for work in list(self._works.values()) if isinstance(work.fate, Running)]

    def tend(self):
        for work in list(self._works.values()):
            work.tend()
        for resident in list(self._residents.values()):
            if resident.is_leaving:
                has_news = not self._lingers(resident)
            else:
                before, resident.fate = resident.fate, self._next_fate(resident)
                has_news = resident.fate != before
            if has_news:
                self.node.look_again(self._tenant.namespace, resident.name)

    def _admit(self, pod):
        name = name_of(pod)
        part = next(part for part in (NAMES.web, NAMES.task, NAMES.database) if name.startswith(part))
        if part == NAMES.database:
            return Resident(name, part, time.monotonic())
        key = secret_values(self._tenant.get("Secret", mounted_key(pod)))["secret_key"]
        return Resident(name, part, time.monotonic(), version_of(pod), key)

    def _lingers(self, resident):
        return resident.part != NAMES.database and self.pace.drags(Changing.STOPPING)

    def _next_fate(self, resident):
        if resident.fate == _UP:
            return _UP
        if resident.part == NAMES.database:
            is_due = time.monotonic() > resident.born + _SECONDS_FOR_THE_DATABASE
            return _UP if is_due and self.server.revive() else _STARTING
        if self.pace.drags(Changing.PROVING, Changing.RESUMING):
            return _STARTING
        # A version that is let through unproven works after all, so that the story can go on.
        if self.flaws.get(resident.version) == plan.CRASHES and self.pace.phase:
            return _CRASHING
        return _UP
