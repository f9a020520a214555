"""What the making and the removal of a backup share."""

from functools import cached_property

from awx_operator.archive.origin import Provenance
from awx_operator.archive.record import result_of
from awx_operator.core.cluster import read_one
from awx_operator.core.findings import Finding
from awx_operator.core.objects import Object
from awx_operator.manifests.names import Names
from awx_operator.spec.backup import BackupSpec
from awx_operator.spec.parse import parse_spec
from awx_operator.workflow.operation import Operation


class BackupSteps(Operation):
    kind = "AWXBackup"

    @cached_property
    def _parsed(self) -> tuple[BackupSpec, list[Finding]]:
        return parse_spec(BackupSpec, self._resource)

    @property
    def _spec(self) -> BackupSpec:
        return self._parsed[0]

    @property
    def _claim_name(self) -> str:
        return self._spec.backup_pvc or Names(self._awx_name).backup_claim

    @cached_property
    def _provenance(self) -> Provenance:
        """Read afresh, since this very run may have written the record."""
        live = read_one(self._cluster, self.kind, self._name)
        is_same = live and live["metadata"]["uid"] == self._uid
        return Provenance(live if live and is_same else self._resource, self._cluster)

    @cached_property
    def _result(self) -> Object:
        return result_of(self._provenance.backup)
