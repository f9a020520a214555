"""What the operator keeps inside AWX: the pod for its playbooks, and the account for its metrics."""

from dataclasses import dataclass, replace
from functools import cached_property

from awx_operator.core.changes import Change
from awx_operator.core.cluster import read_one
from awx_operator.core.findings import Finding
from awx_operator.core.objects import Object
from awx_operator.diagnosis.workloads import Diagnosis
from awx_operator.instance.situation import Situation
from awx_operator.instance.state import State
from awx_operator.manifests import monitoring
from awx_operator.manifests.execution import CONFIGURE, Execution
from awx_operator.manifests.parts import checksum
from awx_operator.workflow.job_series import JobSeries, purpose_of

_UNDER_WAY = "under-way"


@dataclass(frozen=True)
class Provisions:
    """A Job writes them, so that neither restarts a pod."""

    awx: Situation
    diagnosis: Diagnosis

    def is_done(self, state: State) -> bool:
        return state.configured == self._goal

    def advance(self, state: State) -> tuple[State, list[Change]]:
        """The state to record first, and the changes to Jobs."""
        if self.is_done(state):
            return state, []
        if self._series.complete:
            return replace(state, configured=self._goal), [self._series.close()]
        return replace(state, configured=_UNDER_WAY), self._series.changes()

    def findings(self) -> list[Finding]:
        if self.is_done(self.awx.state):
            return []
        return self._series.findings(
            "Initialising", "setting up the pod for playbooks and the metrics account"
        )

    @cached_property
    def _execution(self) -> Execution:
        return Execution(self.awx.instance, self.awx.inputs)

    @cached_property
    def _pod(self) -> Object:
        """A new operator alone does not change the pods in which an existing instance runs playbooks."""
        spec = self.awx.spec
        is_usual = (
            self.awx.state.shapes_job_pods or self.awx.instance.is_restricted
        ) and self._execution.has_additions
        is_wanted = spec.execution_pod_template or spec.has_own_proxy or is_usual
        return self._execution.job_pod_template() if is_wanted else {}

    @cached_property
    def _goal(self) -> str:
        """Empty if AWX is to have nothing of the operator's."""
        awx, state = self.awx, self.awx.state
        if not self._pod and not awx.spec.metrics:
            return ""
        name = monitoring.token_name(awx.instance)
        token = read_one(self.diagnosis.cluster, "Secret", name) if awx.spec.metrics else None
        wishes = self._pod, bool(awx.spec.execution_pod_template), token and token.get("data")
        return checksum(wishes, state.database, state.volume, state.restored)

    @property
    def _jobs(self) -> list[Object]:
        return [job for job in self.awx.jobs if purpose_of(job) == CONFIGURE]

    @cached_property
    def _series(self) -> JobSeries:
        goal = checksum(self.awx.resource["metadata"]["uid"], self._goal)
        return JobSeries(self._execution.configuring(self._pod), goal, self._jobs, self.diagnosis)
