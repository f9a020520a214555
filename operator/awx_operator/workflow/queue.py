"""How a backup or a restore waits for its turn at an instance, oldest first."""

from functools import cached_property
from typing import ClassVar

from awx_operator.core.cluster import Cluster, labelled, read_one
from awx_operator.core.findings import Finding, waiting
from awx_operator.core.objects import Object, condition, is_terminating, name_of
from awx_operator.diagnosis.resources import pause_of, trouble_of
from awx_operator.instance.lock import Turn, turn_name
from awx_operator.instance.ownership import in_the_way
from awx_operator.manifests.operation_jobs import OPERATION_LABEL


class TurnTaker:
    kind: ClassVar[str]

    def __init__(self, resource: Object, cluster: Cluster) -> None:
        self._resource, self._cluster = resource, cluster
        self._name, self._uid = name_of(resource), str(resource["metadata"]["uid"])
        self._awx_name = str(resource.get("spec", {}).get("deployment_name", ""))

    def turn_findings(self) -> list[Finding]:
        if self._own_turn:
            return []
        if self._config_map and not self._any_turn:
            return [in_the_way("ConfigMap", name_of(self._config_map)).finding]
        if self._turn and (obstacle := self._why_it_is_kept(self._turn)):
            return [obstacle]
        ahead = self._turn.holder if self._turn else self._earlier_in_queue or "another operation"
        return [
            waiting("Queued", f"Waiting for {ahead} to end, since AWX {self._awx_name} has one at a time")
        ]

    def _why_it_is_kept(self, turn: Turn) -> Finding | None:
        if holder := turn.live_holder(self._cluster):
            return pause_of(holder)
        # Only the installer ends the turn of a restore that is gone.
        awx = read_one(self._cluster, "AWX", self._awx_name)
        return trouble_of(awx) if awx else None

    @cached_property
    def _config_map(self) -> Object | None:
        return read_one(self._cluster, "ConfigMap", turn_name(self._awx_name))

    @cached_property
    def _any_turn(self) -> Turn | None:
        return Turn.found_in(self._config_map)

    @cached_property
    def _release(self) -> list[Object]:
        return self._any_turn.release_if_abandoned(self._cluster) if self._any_turn else []

    @property
    def _turn(self) -> Turn | None:
        return None if self._release else self._any_turn

    @cached_property
    def _own_turn(self) -> Turn | None:
        """Found by its label, since deployment_name may have changed."""
        found = self._cluster.read([labelled("ConfigMap", {OPERATION_LABEL: self._uid})])[0]
        return Turn.load(found[0]) if found else None

    def _taking_turn(self, **progress: str) -> list[Object]:
        if self._own_turn or self._turn or self._earlier_in_queue:
            return []
        return [*self._release, Turn(self._awx_name, self.kind, self._name, self._uid, **progress).take()]

    @property
    def _earlier_in_queue(self) -> str:
        first = min(self._queue, default=None)
        return " ".join(first[1:]) if first and first < _place_in_queue(self._resource) else ""

    @cached_property
    def _queue(self) -> list[tuple[str, str, str]]:
        backups, restores = self._cluster.read([labelled("AWXBackup", {}), labelled("AWXRestore", {})])
        return [
            _place_in_queue(item)
            for item in backups + restores
            if item.get("spec", {}).get("deployment_name") == self._awx_name
            and (condition(item, "Reconciling") or {}).get("reason") == "Queued"
            and not is_terminating(item)
        ]


def _place_in_queue(item: Object) -> tuple[str, str, str]:
    return item["metadata"]["creationTimestamp"], item["kind"], name_of(item)
