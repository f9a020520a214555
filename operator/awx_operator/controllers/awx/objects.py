"""The objects of an instance, in the groups in which the installer writes them."""

import copy
from dataclasses import dataclass
from functools import cached_property

from awx_operator.controllers.awx.hold import Holding
from awx_operator.core.changes import Change, amend, apply, apply_or_delete, written_by_upstream
from awx_operator.core.cluster import ClusterForWork, named
from awx_operator.core.objects import Object, label, name_of
from awx_operator.instance.course import Purpose
from awx_operator.instance.ownership import OPERATOR_VERSION, check_own, is_labelled_as, is_own
from awx_operator.instance.phases import Changing
from awx_operator.instance.situation import Situation
from awx_operator.instance.storage import Storage
from awx_operator.manifests import configuration, network
from awx_operator.manifests.deployments import Deployments
from awx_operator.manifests.metrics import CronJobs
from awx_operator.manifests.spreading import is_spread, with_spreading

_UNPROVEN = (Changing.WORKING, Changing.PROVING, Changing.ROLLING_BACK)


@dataclass(frozen=True)
class Objects:
    awx: Situation
    storage: Storage
    holding: Holding
    cluster: ClusterForWork

    def check_own(self) -> None:
        """Raises Stalled if one would land on another's."""
        changes = [
            *self.network(),
            *self.storage.database_changes(),
            *(item for item in self.configuration() if item["object"]["kind"] != "PersistentVolumeClaim"),
            *self.workloads(),
            self.awx.key.copy(),
        ]
        check_own(changes, self.awx.resource, self.storage.diagnosis.cluster, _has_labels_of)

    def shaped_by_users(self) -> list[Change]:
        changes = [
            *self.storage.stateful_set(),
            *self.config_maps(),
            *self.network(),
            *self.surroundings(),
            *self.workloads(),
        ]
        return [change for change in changes if change["mode"] == "apply"]

    def configuration(self) -> list[Change]:
        return [*self.settings(), *self.permissions()]

    def settings(self) -> list[Change]:
        return [*self.config_maps(), apply(configuration.credentials(self.awx.instance, self.awx.inputs))]

    def permissions(self) -> list[Change]:
        return [*map(apply, configuration.permissions(self.awx.instance)), *self.surroundings()]

    def config_maps(self) -> list[Change]:
        wanted = configuration.config_maps(self.awx.instance)
        return [apply_or_delete("ConfigMap", name, config_map) for name, config_map in wanted.items()]

    def surroundings(self) -> list[Change]:
        return [apply(configuration.service_account(self.awx.instance)), *self.storage.claim_changes()]

    def network(self) -> list[Change]:
        instance = self.holding.exposed
        wanted = instance.spec.ingress_type
        return [
            apply(network.service(instance, closed=self._keeps_users_out)),
            apply_or_delete(
                "Ingress", instance.names.ingress, network.ingress(instance) if wanted == "Ingress" else None
            ),
            apply_or_delete(
                "Route",
                instance.name,
                network.route(instance, self.awx.inputs.route_tls) if wanted == "Route" else None,
            ),
        ]

    @property
    def service_is_outdated(self) -> bool:
        live = self.awx.live("Service", self.awx.instance.names.service)
        return bool(live) and network.is_closed(live) != self._keeps_users_out

    @property
    def _keeps_users_out(self) -> bool:
        course = self.awx.state.change
        return course.purpose is Purpose.UPGRADE and course.phase in _UNPROVEN

    def workloads(self) -> list[Change]:
        cron_jobs = CronJobs(self.awx.instance, self.awx.inputs).all().values()
        return [self.web, self.task, *map(apply, filter(None, cron_jobs))]

    @cached_property
    def web(self) -> Change:
        return self._applying(self._deployments.web())

    @cached_property
    def task(self) -> Change:
        return self._applying(self._deployments.task())

    @cached_property
    def _deployments(self) -> Deployments:
        return Deployments(self.awx.instance, self.awx.inputs)

    def _applying(self, wanted: Object) -> Change:
        """Neither the label with the operator's version nor the spreading is a reason to replace pods."""
        change = apply(wanted, hand_over=[] if "replicas" in wanted["spec"] else ["spec.replicas"])
        live = self.awx.own("Deployment", name_of(wanted))
        if not live or written_by_upstream(live):
            return change
        as_spread = with_spreading(wanted, is_spread(live))
        running = label(live["spec"]["template"], OPERATOR_VERSION) or label(wanted, OPERATOR_VERSION)
        if as_spread is wanted and running == label(wanted, OPERATOR_VERSION):
            return change
        as_before = change.copy()
        as_before["object"] = copy.deepcopy(as_spread)
        as_before["object"]["spec"]["template"]["metadata"]["labels"][OPERATOR_VERSION] = running
        foreseen = next(iter(self.cluster.foresee([as_before])), live)
        return as_before if foreseen["spec"]["template"] == live["spec"]["template"] else change

    def suspensions(self) -> list[Change]:
        """Upstream's Role cannot delete a CronJob."""
        instance, wanted = self.awx.instance, CronJobs(self.awx.instance, self.awx.inputs).all()
        return [
            amend(live, spec={"suspend": True})
            for found in self.storage.diagnosis.cluster.read(
                [named("CronJob", name) for name in wanted if not wanted[name]]
            )
            for live in found
            if is_own(live, "AWX", instance.name, looks_so=is_labelled_as(live, instance.labels))
        ]


def _has_labels_of(live: Object, wanted: Object) -> bool:
    return is_labelled_as(live, wanted["metadata"]["labels"])
