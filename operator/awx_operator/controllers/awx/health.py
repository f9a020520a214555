"""What no object shows: whether AWX can use its database and start jobs, and how full the volume is.

Commands in the pods tell, so no network policy has a say and no pod needs a new probe. Where they cannot be
run, all is taken to be well.
"""

import json
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

from pydantic import ValidationError

from awx_operator.core.changes import Change
from awx_operator.core.cluster import ClusterForWork, Lookout
from awx_operator.core.findings import Condition, Finding, stalled, waiting, warning
from awx_operator.core.objects import Object, condition, name_of
from awx_operator.diagnosis.evidence import since
from awx_operator.diagnosis.pods import DATABASE_ADVICE
from awx_operator.diagnosis.workloads import Diagnosis
from awx_operator.instance.phases import Changing
from awx_operator.instance.situation import Situation
from awx_operator.manifests.guard import AWX_PYTHON, CREDENTIALS
from awx_operator.manifests.parts import SCRIPTS
from awx_operator.manifests.postgres import DATA_PATH
from awx_operator.spec.base import Model

_FROM_INPUT = "import json; exec(json.loads(input()))  # awx-operator's health check"
_FILLING = "VolumeFilling"
_FULL_PERCENT = 80
_LOOK_SECONDS, _VOLUME_SECONDS = 10, 300
# Longer than the script gives the database.
_PATIENCE_SECONDS = 12
# For a task container to register and send its first heartbeat, and for AWX to find a restarted database.
_START, _RECONNECTION = timedelta(minutes=5), timedelta(minutes=2)


class _Said(Model):
    server: int = 0
    database: str = ""
    capacity: str = ""
    unsure: bool = False


@dataclass(frozen=True)
class _Container:
    pod: str
    name: str
    started: str

    def running(self, period: int, *command: str, given: str = "") -> Lookout:
        return Lookout(self.pod, self.name, command, period, self.started, given)


@dataclass(frozen=True)
class Health:
    awx: Situation
    diagnosis: Diagnosis
    cluster: ClusterForWork

    def database_findings(self) -> list[Finding]:
        if not self._said.database:
            return []
        problem = f"AWX cannot use its database: {self._said.database.rstrip('.')}"
        return self._graded(stalled("DatabaseUnreachable", f"{problem}. {DATABASE_ADVICE}"))

    def capacity_findings(self) -> list[Finding]:
        task, cause = self._task, self._said.capacity
        if not task or not cause:
            return []
        if (left := (_START - since(task.started)).total_seconds()) > 0:
            starting = Finding(
                "NoCapacity", f"Waiting for a task pod to take work: {cause}", at_most=left + 1
            )
            return self._graded(starting)
        advice = f"See Instances in AWX, and `kubectl logs {task.pod} -c {task.name}`"
        return self._graded(stalled("NoCapacity", f"No job can start: {cause}. {advice}"))

    def excusing(self, findings: list[Finding]) -> list[Finding]:
        """While the managed server restarts, and a while after, that AWX has lost it is only a symptom."""
        awx, server = self.awx, self._server
        is_planned = awx.state.change.phase is Changing.APPLYING and awx.state.change.restarts_database
        left = (_RECONNECTION - since(server.started)).total_seconds() if server else 0
        symptoms = ["DatabaseUnreachable"] * (is_planned or left > 0) + ["CrashLooping"] * is_planned
        progress = Finding("RollingOut", "Waiting for AWX to reconnect to its database", at_most=max(left, 5))
        return [progress if item.reason in symptoms else item for item in findings]

    def learning(self) -> list[Change]:
        """An external server is upgraded without a word to the operator."""
        awx, server = self.awx, self._said.server
        is_news = server and server != awx.server_major and str(server) != awx.state.server and not awx.frozen
        return [replace(awx.state, server=str(server)).save(awx.instance)] if is_news else []

    def volume_report(self) -> tuple[list[Finding], list[Condition]]:
        """The warning makes the Event, and the condition the metric."""
        awx, server, was_filling = self.awx, self._server, bool(condition(self.awx.resource, _FILLING))
        said = "0"
        if server and awx.asked.checks_health:
            script = ("/bin/sh", "-c", SCRIPTS["watch-volume.sh"], "sh", DATA_PATH, str(_FULL_PERCENT))
            lookout = server.running(_VOLUME_SECONDS, *script)
            said = self.cluster.look(lookout, said, _PATIENCE_SECONDS if was_filling else 0)
        elif awx.inputs.managed_database and awx.asked.checks_health:
            return [], []  # A full volume may be why it is down.
        if not said.isdecimal() or not int(said):
            return [], [Condition(_FILLING, False, "HasRoom", "The volume has room")] if was_filling else []
        problem = f"Claim {awx.instance.names.database_claim} is at least {said}% full"
        cure = "Raise postgres_storage_requirements, or run AWX's management job Cleanup Job Details"
        message = f"{problem}, and PostgreSQL stops when it fills. {cure}"
        return [warning(_FILLING, message)], [Condition(_FILLING, True, "NearlyFull", problem)]

    def _graded(self, finding: Finding) -> list[Finding]:
        """One bad answer takes nothing away from the resource, and gives it nothing back."""
        if not self._said.unsure or condition(self.awx.resource, "Stalled"):
            return [finding]
        return [] if self._is_ready else [waiting(finding.reason, finding.message)]

    @property
    def _is_ready(self) -> bool:
        return bool(condition(self.awx.resource, "Ready"))

    @cached_property
    def _said(self) -> _Said:
        awx = self.awx
        if awx.state.change.phase not in (Changing.NONE, Changing.HALTED) or not awx.asked.checks_health:
            return _Said()
        web = awx.own("Deployment", awx.instance.names.web)
        if not (container := self._task or self._oldest(web, awx.instance.names.web)):
            return _Said()
        command = (AWX_PYTHON, "-c", _FROM_INPUT, CREDENTIALS, str(_LOOK_SECONDS))
        lookout = container.running(5, *command, given=json.dumps(SCRIPTS["watch_health.py"]) + "\n")
        usual = json.dumps({"server": awx.server_major})
        line = self.cluster.look(lookout, usual, 0 if self._is_ready else _PATIENCE_SECONDS)
        try:
            return _Said.model_validate_json(line)
        except ValidationError:  # An image may lack the program, and some runtimes say so here.
            return _Said()

    @cached_property
    def _task(self) -> _Container | None:
        return self._oldest(self.awx.task_deployment, self.awx.instance.names.task)

    @cached_property
    def _server(self) -> _Container | None:
        return self._oldest(self.awx.database, "postgres") if self.awx.inputs.managed_database else None

    def _oldest(self, workload: Object | None, container: str) -> _Container | None:
        found = (
            _Container(name_of(pod), container, running["startedAt"])
            for pod in reversed(self.diagnosis.pods(workload) if workload else [])
            for status in pod.get("status", {}).get("containerStatuses", [])
            if status["name"] == container
            and "startedAt" in (running := status.get("state", {}).get("running", {}))
        )
        return next(found, None)
