"""How a backup or a restore waits for an instance's lock, oldest first."""

from functools import cached_property
from typing import ClassVar

from awx_operator.core.changes import Change
from awx_operator.core.cluster import Cluster, labelled, read_one
from awx_operator.core.findings import Finding, waiting
from awx_operator.core.objects import Object, condition, is_terminating, name_of
from awx_operator.diagnosis.resources import pause_of, trouble_of
from awx_operator.instance.lock import Lock, lock_name
from awx_operator.instance.ownership import in_the_way
from awx_operator.instance.phases import Restoring
from awx_operator.manifests.operation_pods import OPERATION_LABEL
from awx_operator.spec.environment import Environment
from awx_operator.workflow.steps import Plan


class LockTaker(Plan):
    kind: ClassVar[str]

    def __init__(self, resource: Object, cluster: Cluster, environment: Environment) -> None:
        super().__init__(resource, cluster, environment)
        self._name, self._uid = name_of(resource), str(resource["metadata"]["uid"])
        self._awx_name = str(resource.get("spec", {}).get("deployment_name", ""))

    def _waiting_for_lock(self) -> list[Finding]:
        if self._own_lock:
            return []
        if self._config_map and not self._any_lock:
            return [in_the_way("ConfigMap", name_of(self._config_map)).finding]
        if self._lock and (obstacle := self._why_it_is_kept(self._lock)):
            return [obstacle]
        awx = read_one(self._cluster, "AWX", self._awx_name) if self._is_behind_a_migration else None
        if awx and (trouble := trouble_of(awx)):
            # Still `Queued`, by which the AWX knows to give way.
            return [waiting("Queued", f"Waiting for a migration that is in trouble. {trouble.message}")]
        ahead = self._lock.holder if self._lock else self._earlier_in_queue or "another operation"
        return [
            waiting("Queued", f"Waiting for {ahead} to end, since AWX {self._awx_name} has one at a time")
        ]

    def _why_it_is_kept(self, lock: Lock) -> Finding | None:
        if holder := lock.live_holder(self._cluster):
            return pause_of(holder)
        # Only the installer releases the lock of a restore that is gone.
        awx = read_one(self._cluster, "AWX", self._awx_name)
        return trouble_of(awx) if awx else None

    @cached_property
    def _config_map(self) -> Object | None:
        return read_one(self._cluster, "ConfigMap", lock_name(self._awx_name))

    @cached_property
    def _any_lock(self) -> Lock | None:
        return Lock.found_in(self._config_map)

    @cached_property
    def _release(self) -> list[Change]:
        return self._any_lock.release_if_abandoned(self._cluster) if self._any_lock else []

    @property
    def _lock(self) -> Lock | None:
        return None if self._release else self._any_lock

    @property
    def _is_behind_a_migration(self) -> bool:
        return bool(self._lock and self._lock.kind == "AWX")

    @property
    def _is_behind_an_operation(self) -> bool:
        return bool(self._lock) and not self._is_behind_a_migration

    @cached_property
    def _own_lock(self) -> Lock | None:
        """Found by its label, since deployment_name may have changed."""
        found = self._cluster.read([labelled("ConfigMap", {OPERATION_LABEL: self._uid})])[0]
        return Lock.found_in(found[0]) if found else None

    def _taking_lock(self, phase: Restoring | None = None, source: str = "") -> list[Change]:
        if self._own_lock or self._lock or self._earlier_in_queue:
            return []
        return [*self._release, Lock(self._awx_name, self.kind, self._name, self._uid, phase, source).take()]

    @property
    def _earlier_in_queue(self) -> str:
        first = min(self._queue, default=None)
        return " ".join(first[1:]) if first and first < _place_in_queue(self._resource) else ""

    @cached_property
    def _queue(self) -> list[tuple[str, str, str]]:
        return [
            _place_in_queue(item)
            for kind in ("AWXBackup", "AWXRestore")
            for item in waiting_operations(self._cluster, kind, self._awx_name)
        ]


def is_waiting(resource: Object) -> bool:
    """For the lock, and for nothing else."""
    return (condition(resource, "Reconciling") or {}).get("reason") == "Queued"


def waiting_operations(cluster: Cluster, kind: str, awx: str) -> list[Object]:
    return [
        item
        for item in cluster.read([labelled(kind, {})])[0]
        if item.get("spec", {}).get("deployment_name") == awx
        and is_waiting(item)
        and not is_terminating(item)
    ]


def _place_in_queue(item: Object) -> tuple[str, str, str]:
    return item["metadata"]["creationTimestamp"], item["kind"], name_of(item)
