"""The objects that only some specs want: route, network policies, disruption budgets and monitor.

Those that were made are on record, so that an instance without any asks the cluster nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from awx_operator.controllers.awx.hold import Holding
from awx_operator.core.changes import Change, apply, create, remove
from awx_operator.core.cluster import Access, ClusterForWork, labelled, named, read_one
from awx_operator.core.findings import Finding
from awx_operator.core.objects import API_VERSIONS, Object, name_of
from awx_operator.diagnosis.routes import route_findings
from awx_operator.instance.access import lacking
from awx_operator.instance.ownership import check_own, is_labelled_as, is_own
from awx_operator.instance.situation import Situation
from awx_operator.manifests import gateway, monitoring, network_policies, spreading
from awx_operator.manifests.deployments import Deployments
from awx_operator.workflow.steps import StepResult

_BUDGET = "PodDisruptionBudget"
_FIELDS = {
    "HTTPRoute": "ingress_type",
    "NetworkPolicy": "network_policy",
    "ServiceMonitor": "metrics",
    _BUDGET: "A disruption budget for more than one replica",
}
# Without one of these, AWX would be out of reach, or open where it should not be.
_VITAL = ("HTTPRoute", "NetworkPolicy")


@dataclass(frozen=True)
class Extras:
    awx: Situation
    holding: Holding
    cluster: ClusterForWork

    def findings(self) -> Iterator[Finding]:
        """Raises Stalled if one would land on another's object."""
        check_own(
            map(apply, self._possible), self.awx.resource, self.cluster, lambda live, _: self._is_own(live)
        )
        for kind, access in self._access.items():
            if access != "granted":
                finding = lacking(_FIELDS[kind], kind, access)
                yield finding if kind in _VITAL else replace(finding, severity="warning", at_most=None)

    def changes(self) -> list[Change]:
        instance, state = self.awx.instance, self.awx.state
        wanted = [f"{item['kind']}/{name_of(item)}" for item in self._possible]
        unwanted = [entry for entry in state.extras.split() if entry not in wanted]
        kept, changes = [], []
        for item in self._possible:
            # The token is made once, and anew if it is deleted.
            changes.append(create(item) if item["kind"] == "Secret" else apply(item))
        for entry in reversed(unwanted):
            kind, _, name = entry.partition("/")
            if kind not in _FIELDS and kind != "Secret":
                continue
            if self._access_to(kind) == "forbidden":
                kept.append(entry)
            elif (live := read_one(self.cluster, kind, name)) and self._is_own(live):
                changes.append(remove(live))
        before, after = (replace(state, extras=" ".join([*wanted, *more])) for more in (unwanted, kept))
        return [
            *([before.save(instance)] if before != state else []),
            *changes,
            *([after.save(instance)] if after != before else []),
        ]

    def route_report(self) -> StepResult:
        name = self.awx.instance.name
        is_made = (
            f"HTTPRoute/{name}" in self.awx.state.extras.split() and self._access_to("HTTPRoute") == "granted"
        )
        findings, patience = route_findings(read_one(self.cluster, "HTTPRoute", name) if is_made else None)
        return StepResult(findings=findings, next_run_within=patience)

    def _is_own(self, live: Object) -> bool:
        instance = self.awx.instance
        return is_own(live, "AWX", instance.name, looks_so=is_labelled_as(live, instance.labels))

    def _access_to(self, kind: str) -> Access:
        return "granted" if kind == "Secret" else self.cluster.access(API_VERSIONS[kind], kind)

    @cached_property
    def _access(self) -> dict[str, Access]:
        return {kind: self._access_to(kind) for kind in dict.fromkeys(item["kind"] for item in self._wanted)}

    @cached_property
    def _possible(self) -> list[Object]:
        return [
            item
            for item in self._wanted
            if self._access[item["kind"]] == "granted"
            and not (item["kind"] == _BUDGET and self._has_rival(item))
        ]

    @cached_property
    def _wanted(self) -> list[Object]:
        instance, exposed = self.awx.instance, self.holding.exposed
        wanted = [
            spreading.disruption_budget(instance, name)
            for component, name in (("web", instance.names.web), ("task", instance.names.task))
            if self._replicas(component, name) > 1
        ]
        if exposed.spec.ingress_type == "HTTPRoute":
            wanted.append(gateway.http_route(exposed))
        if instance.spec.network_policy:
            wanted += network_policies.of_instance(instance, self.awx.inputs)
        if instance.spec.metrics:
            wanted += [monitoring.new_token(instance), monitoring.service_monitor(exposed)]
        return wanted

    def _replicas(self, component: str, name: str) -> int:
        spec, live = self.awx.spec, self.awx.live("Deployment", name)
        if not getattr(spec, f"{component}_manage_replicas"):
            return int(live["spec"].get("replicas", 1)) if live else 1
        own: int | None = getattr(spec, f"{component}_replicas")
        return spec.replicas if own is None else own

    def _has_rival(self, budget: Object) -> bool:
        """A pod under two budgets can never be evicted."""
        deployments = Deployments(self.awx.instance, self.awx.inputs)
        deployment = (
            deployments.web() if name_of(budget) == self.awx.instance.names.web else deployments.task()
        )
        labels = deployment["spec"]["template"]["metadata"]["labels"]
        # Whatever is read starts runs, so other instances' budgets are left out.
        others = labelled(_BUDGET, {}) | {"without": spreading.BUDGET_LABELS}
        found = self.cluster.read([others, named(_BUDGET, name_of(budget))])
        return any(
            name_of(live) == name_of(budget) or spreading.selects(live, labels)
            for live in chain.from_iterable(found)
            if not self._is_own(live)
        )
