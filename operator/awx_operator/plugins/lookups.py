"""Lookups that give a role's task its steps of a plan: changes to apply, findings, or status fields."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any, ClassVar

from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

from ansible_operator.plugins import client
from awx_operator.controllers.awx.installer import Installer
from awx_operator.controllers.backup.making import Backup
from awx_operator.controllers.backup.removal import BackupRemoval
from awx_operator.controllers.mesh_ingress.steps import MeshIngress, MeshRemoval
from awx_operator.controllers.restore.loading import Restore
from awx_operator.controllers.schedule import Schedule
from awx_operator.core.cluster import named
from awx_operator.core.findings import Stalled
from awx_operator.core.objects import Object
from awx_operator.spec.awx import AWXSpec, AWXStatus
from awx_operator.spec.backup import BackupSpec, RestoreSpec
from awx_operator.spec.environment import Environment
from awx_operator.spec.mesh_ingress import MeshIngressSpec
from awx_operator.spec.schedule import ScheduleSpec

# Built at import, so that runs forked from the warm parent do not pay for it.
for _model in (AWXSpec, AWXStatus, MeshIngressSpec, BackupSpec, RestoreSpec, ScheduleSpec):
    _model.model_rebuild()


class _OperatorCache:
    def read(self, references: Sequence[Mapping[str, Any]]) -> list[list[Object]]:
        return client.read(references)

    def api_groups(self) -> set[str]:
        return client.api_groups()

    def exec_output(self, pod: str, container: str, command: Sequence[str]) -> bytes:
        return client.exec_output(pod, container, command)

    def conceal(self, secrets: Sequence[str]) -> None:
        # The operator redacts whatever a run has read.
        client.read([named("Secret", name) for name in secrets])

    def text(self, path: str) -> str:
        try:
            return client.get_text(path)
        except client.OperatorError:
            return ""


class _PlanLookup(LookupBase):  # type: ignore[misc]
    plan: ClassVar[type]

    def run(self, terms: list[str], variables: object = None, **arguments: str) -> list[Any]:
        return [item for term in terms for item in self._step(str(term), arguments)]

    @cached_property
    def _planner(self) -> object:
        return self.plan(client.resource(), _OperatorCache(), Environment(os.environ))

    def _step(self, step: str, arguments: Mapping[str, str]) -> list[Object]:
        if step.startswith("_") or not hasattr(self.plan, step):
            raise AnsibleError(f"{step} is not a step of this plan")
        reports = step.endswith("_findings")
        try:
            result = getattr(self._planner, step)(**{name: str(value) for name, value in arguments.items()})
        except Stalled as problem:
            # A step that cannot be planned does nothing, and the next step with findings says why.
            result = [problem.finding] if reports else {} if step == "status" else []
        if reports:
            return [asdict(finding) for finding in result]
        return result if isinstance(result, list) else [result]


class InstallerLookup(_PlanLookup):
    plan = Installer


class MeshIngressLookup(_PlanLookup):
    plan = MeshIngress


class MeshRemovalLookup(_PlanLookup):
    plan = MeshRemoval


class BackupLookup(_PlanLookup):
    plan = Backup


class BackupRemovalLookup(_PlanLookup):
    plan = BackupRemoval


class RestoreLookup(_PlanLookup):
    plan = Restore


class ScheduleLookup(_PlanLookup):
    plan = Schedule
