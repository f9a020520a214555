"""The manual projects of a restore: unpacked aside while AWX runs, and put in place at the switch."""

from dataclasses import dataclass
from functools import cached_property

from awx_operator.core.changes import create
from awx_operator.core.cluster import ClusterForWork, read_one
from awx_operator.core.findings import Stalled
from awx_operator.diagnosis.workloads import Diagnosis
from awx_operator.manifests.claims import projects_claim
from awx_operator.manifests.operation_pods import OperationPods, Place
from awx_operator.manifests.parts import SCRIPTS
from awx_operator.manifests.project_pods import WAITING, WORKING, ProjectPods
from awx_operator.workflow.carriage import Carrier, carry, projects_node
from awx_operator.workflow.steps import StepResult


@dataclass(frozen=True)
class Projects:
    parts: OperationPods  # of the AWX as it will be
    place: Place
    is_copy: bool
    cluster: ClusterForWork
    diagnosis: Diagnosis

    @property
    def are_staged(self) -> bool:
        return bool(self._target.running(WAITING))

    def staging(self) -> StepResult:
        """Raises Stalled."""
        source, target, instance = self._source, self._target, self.parts.instance
        if self.are_staged:  # The source must let go of the backups' claim, which the next Job needs.
            return StepResult(source.leaving())
        claim = projects_claim(instance)
        if not claim and not read_one(self.cluster, "PersistentVolumeClaim", instance.projects_claim):
            raise Stalled(
                "ClaimMissing",
                f"The saved spec keeps projects on claim {instance.projects_claim}, which does not exist; "
                "create it, or remove projects_existing_claim in spec_overrides",
            )
        offering, receiving = source.running(WAITING), target.running(WORKING)
        changes = [
            *([create(claim, owned=False)] if claim else []),
            *target.changes(),
            *(source.changes() if receiving else source.leaving()),
        ]
        carrying = carry(self.cluster, offering, receiving, WORKING) if offering and receiving else []
        fetching = [] if offering or not receiving else source.findings("fetching the manual projects")
        return StepResult(
            changes, findings=[*carrying, *fetching, *target.findings("unpacking the manual projects")]
        )

    def put_in_place(self) -> None:
        self.cluster.exec_output(
            self._target.running(WAITING), WAITING, ["bash", "-c", SCRIPTS["place-projects.sh"]]
        )

    @cached_property
    def _source(self) -> Carrier:
        return Carrier(ProjectPods(self.parts).offering(self.place), self.diagnosis)

    @cached_property
    def _target(self) -> Carrier:
        instance = self.parts.instance
        node = projects_node(instance, self.cluster)
        # A claim that the spec names may be the original's own, or lead to the same files.
        may_replace = not (self.is_copy and instance.spec.projects_existing_claim)
        return Carrier(
            ProjectPods(self.parts).unpacking(instance.images.awx, node, may_replace=may_replace),
            self.diagnosis,
        )
