"""The objects of an instance, in the groups in which the installer writes them."""

from dataclasses import dataclass

from awx_operator.core.changes import Change, amend, apply, apply_or_delete
from awx_operator.core.cluster import named
from awx_operator.core.objects import Object
from awx_operator.instance.ownership import check_own, is_labelled_as, is_own
from awx_operator.instance.situation import Situation
from awx_operator.instance.storage import Storage
from awx_operator.manifests import configuration, network
from awx_operator.manifests.deployments import Deployments
from awx_operator.manifests.metrics import CronJobs


@dataclass(frozen=True)
class Objects:
    awx: Situation
    storage: Storage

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
        return [
            *self.config_maps(),
            apply(configuration.credentials(self.awx.instance, self.awx.inputs)),
            *map(apply, configuration.permissions(self.awx.instance)),
            *self.surroundings(),
        ]

    def config_maps(self) -> list[Change]:
        wanted = configuration.config_maps(self.awx.instance)
        return [apply_or_delete("ConfigMap", name, config_map) for name, config_map in wanted.items()]

    def surroundings(self) -> list[Change]:
        return [apply(configuration.service_account(self.awx.instance)), *self.storage.claim_changes()]

    def network(self) -> list[Change]:
        instance, wanted = self.awx.instance, self.awx.instance.spec.ingress_type
        return [
            apply(network.service(instance)),
            apply_or_delete(
                "Ingress", instance.names.ingress, network.ingress(instance) if wanted == "Ingress" else None
            ),
            apply_or_delete(
                "Route",
                instance.name,
                network.route(instance, self.awx.inputs.route_tls) if wanted == "Route" else None,
            ),
        ]

    def workloads(self) -> list[Change]:
        deployments = Deployments(self.awx.instance, self.awx.inputs)
        return [
            *(
                apply(wanted, hand_over=[] if "replicas" in wanted["spec"] else ["spec.replicas"])
                for wanted in (deployments.web(), deployments.task())
            ),
            *map(apply, filter(None, CronJobs(self.awx.instance, self.awx.inputs).all().values())),
        ]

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
