"""The hold that an annotation puts on an instance, and what a restored copy leaves to its original."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from awx_operator.core.changes import Change, amend
from awx_operator.core.cluster import Cluster, labelled
from awx_operator.core.findings import Condition, Finding, warning
from awx_operator.core.objects import condition, name_of
from awx_operator.instance.phases import Changing
from awx_operator.instance.situation import Situation
from awx_operator.manifests.addresses import addresses_in, without_addresses
from awx_operator.manifests.instance import Instance
from awx_operator.spec.annotations import COPY_OF, HOLD, Hold

_HELD = "Held"
_EFFECTS = {Hold.ALL: "No job starts", Hold.SCHEDULES: "No schedule starts a job"}


@dataclass(frozen=True)
class Holding:
    awx: Situation
    cluster: Cluster
    taken: Sequence[str] = ()  # addresses that the API server has refused

    def releasing_copy(self) -> list[Change]:
        """For good, so that a later hold is an ordinary one."""
        asked = self.awx.asked
        if not asked.copy_of or asked.copy_of.released or asked.hold:
            return []
        released = asked.copy_of.model_copy(update={"released": True}).model_dump_json()
        return [amend(self.awx.resource, metadata={"annotations": {COPY_OF: released}})]

    def conditions(self, *, nothing_can_start: bool) -> list[Condition]:
        awx, wanted, in_effect = self.awx, self.awx.asked.hold, self.awx.state.hold
        if awx.state.change.phase is Changing.HALTED:  # The old pods may not know of it.
            in_effect = Hold.NONE
        release = f"`awx-operator release {awx.instance.name} -n {awx.resource['metadata']['namespace']}`"
        if wanted and (wanted is in_effect or nothing_can_start):
            if awx.instance.is_quiet:
                message = (
                    f"This is a restored copy. {_EFFECTS[wanted]}, and it sends no log and dials no node"
                )
                return [Condition(_HELD, True, "Copy", f"{message}. To make it live, run {release}")]
            return [Condition(_HELD, True, wanted.title(), f"{_EFFECTS[wanted]}. To end that, run {release}")]
        if wanted is not in_effect:
            when = (
                "once auto_upgrade lets the spec through" if awx.frozen else "once the task pods are replaced"
            )
            return [
                Condition(_HELD, bool(in_effect), "Changing", f"The annotation {HOLD} takes effect {when}")
            ]
        was_told = (
            condition(awx.resource, _HELD)
            or (condition(awx.resource, _HELD, "False") or {}).get("reason") == "Changing"
        )
        return [Condition(_HELD, False, "Released", "Jobs and schedules run")] if was_told else []

    def warnings(self) -> list[Finding]:
        if not self._withheld:
            return []
        until = "this copy is released" if self.awx.instance.is_quiet else "the original gives them up"
        return [
            warning("AddressWithheld", f"{', '.join(self._withheld)}: left to the original until {until}")
        ]

    @property
    def exposed(self) -> Instance:
        """The instance as its Service, Ingress and Route are built from it."""
        instance = self.awx.instance
        return (
            replace(instance, spec=without_addresses(instance.spec, self._withheld))
            if self._withheld
            else instance
        )

    @cached_property
    def _withheld(self) -> list[str]:
        """The original may be where this operator cannot see it, so a copy that is held takes none."""
        awx, copy_of = self.awx, self.awx.asked.copy_of
        shared = (
            [item for item in copy_of.addresses if item in addresses_in(awx.resource.get("spec") or {})]
            if copy_of
            else []
        )
        if not copy_of or not shared or awx.instance.is_quiet:
            return shared
        own = awx.resource["metadata"]["uid"]
        originals = [
            other.get("spec") or {}
            for other in self.cluster.read([labelled("AWX", {}) | {"namespace": "*"}])[0]
            if (other["metadata"]["namespace"], name_of(other)) == (copy_of.namespace, copy_of.name)
            and other["metadata"]["uid"] != own
        ]
        in_use = [*self.taken, *(address for spec in originals for address in addresses_in(spec))]
        return [address for address in shared if address in in_use]
