"""The steps of the mesh_ingress role."""

from functools import cached_property

from awx_operator.archive.surroundings import is_for_a_copy, waiting_for_release
from awx_operator.controllers.mesh_ingress.ownership import looks_like_a_hops
from awx_operator.core.changes import Change, amend, apply, apply_or_delete, delete
from awx_operator.core.cluster import Cluster, ClusterForWork, labelled, named, read_one
from awx_operator.core.findings import Finding, InstanceMissing, InvalidSpec, Stalled, waiting, warning
from awx_operator.core.objects import API_VERSIONS, Object, is_terminating, manifest, name_of, owned_by
from awx_operator.diagnosis.resources import waiting_for
from awx_operator.diagnosis.routes import route_findings
from awx_operator.diagnosis.workloads import Diagnosis
from awx_operator.instance.access import lacking
from awx_operator.instance.ownership import check_own
from awx_operator.instance.situation import Situation, situation_of
from awx_operator.instance.survey import check_name, has_usable_name
from awx_operator.manifests import gateway, mesh, network_policies
from awx_operator.manifests.jobs import PURPOSE_LABEL, Jobs
from awx_operator.manifests.network import route_host
from awx_operator.manifests.parts import checksum
from awx_operator.spec.environment import Environment
from awx_operator.spec.mesh_ingress import MeshIngressSpec
from awx_operator.spec.parse import parse_spec
from awx_operator.workflow.job_series import JobSeries
from awx_operator.workflow.steps import Plan, StepResult, step

_TRAEFIK_VERSIONS = ("traefik.io/v1alpha1", "traefik.containo.us/v1alpha1")


class _MeshSteps(Plan):
    def __init__(self, resource: Object, cluster: Cluster, environment: Environment) -> None:
        super().__init__(resource, cluster, environment)
        self._name = name_of(resource)
        self._awx_name = str(resource.get("spec", {}).get("deployment_name", ""))
        self._diagnosis = Diagnosis(cluster, resource["metadata"]["namespace"])

    @cached_property
    def _awx_resource(self) -> Object | None:
        found = read_one(self._cluster, "AWX", self._awx_name)
        return None if found is None or is_terminating(found) else found

    @cached_property
    def _awx(self) -> Situation:
        if self._awx_resource is None:
            raise InstanceMissing(self._awx_name)
        return situation_of(self._awx_resource, self._cluster, self._environment)

    @property
    def _parts(self) -> Jobs:
        return Jobs(self._awx.instance, self._awx.inputs)

    def _series(self, wanted: Object, *goal: str) -> JobSeries:
        """Registering and removing share a series, so that they never overlap."""
        existing = self._cluster.read([labelled("Job", mesh.job_labels(self._name))])[0]
        state, purpose = self._awx.state, wanted["metadata"]["labels"][PURPOSE_LABEL]
        place = (self._resource["metadata"]["uid"], state.database, state.volume, state.restored)
        return JobSeries(wanted, checksum(place, purpose, goal), existing, self._diagnosis)


class MeshIngress(_MeshSteps):
    _cluster: ClusterForWork

    def __init__(self, resource: Object, cluster: Cluster, environment: Environment) -> None:
        check_name(resource)
        self._spec, self._warnings = parse_spec(MeshIngressSpec, resource)
        super().__init__(resource, cluster, environment)
        self._awx_name = self._spec.deployment_name
        self._hop = mesh.Hop(self._name, self._spec)
        self._groups = cluster.api_groups()
        self._entry_type = self._spec.ingress_type or (
            "Route" if "route.openshift.io" in self._groups else "none"
        )

    @step()
    def input_findings(self) -> StepResult:
        if inactive := waiting_for_release(self._resource, self._awx_resource) or self._waiting_for_host():
            return StepResult(findings=inactive)
        if lacks := self._lacks():
            return StepResult(findings=lacks)
        self._entry()
        self._check_name_is_free()
        check_own(
            [*self._entry(), *self._node()],
            self._resource,
            self._cluster,
            lambda live, _: looks_like_a_hops(self._cluster, live),
        )
        findings = list(self._warnings)
        if self._entry_type == "none" and not self._spec.external_hostname:
            findings.append(
                warning(
                    "FieldIgnored",
                    "Without external_hostname, only nodes inside the cluster can reach this one",
                )
            )
        if not self._awx_is_up:
            findings += waiting_for(self._awx.resource, f"Waiting for AWX {self._awx_name} to be installed")
        return StepResult(findings=findings)

    @step()
    def trial(self) -> StepResult:
        return StepResult(
            [change for change in (*self._entry(), *self._node()) if change["mode"] == "apply"], is_trial=True
        )

    @step()
    def entry(self) -> StepResult:
        awx, ownership = self._awx.resource, []
        if self._spec.set_self_owneref and not owned_by(self._resource, awx):
            owner = {key: awx[key] for key in ("apiVersion", "kind")} | {
                key: awx["metadata"][key] for key in ("name", "uid")
            }
            owners = [*self._resource["metadata"].get("ownerReferences", []), owner]
            ownership = [amend(self._resource, metadata={"ownerReferences": owners})]
        return StepResult([*ownership, *self._entry()])

    @step()
    def entry_findings(self) -> StepResult:
        return StepResult(
            findings=[]
            if self._has_host
            else [waiting("WaitingForRoute", f"Waiting for the router to give Route {self._name} a host")]
        )

    @step()
    def node(self) -> StepResult:
        return StepResult(self._node() if self._has_host else [])

    @step()
    def registration(self) -> StepResult:
        return StepResult(self._registration().changes() if self._has_host and self._awx_is_up else [])

    @step()
    def health_findings(self) -> StepResult:
        series = self._registration()
        registering = (
            [] if series.complete else series.findings("Registering", "registering the node with AWX")
        )
        live = read_one(self._cluster, "Deployment", self._name)
        route = named("TLSRoute", self._name) | {"apiVersion": self._tls_route_version}
        found = self._cluster.read([route])[0] if self._entry_type == "TLSRoute" else []
        of_route, patience = route_findings(next(iter(found), None))
        rolling = self._diagnosis.workload("Deployment", self._name, live, "RollingOut")
        return StepResult(findings=[*rolling, *registering, *of_route], next_run_within=patience)

    @cached_property
    def _tls_route_version(self) -> str:
        """The newest that the cluster serves."""
        versions = gateway.TLS_ROUTE_VERSIONS
        asked = versions if versions[0].partition("/")[0] in self._groups else ()
        served = (item for item in asked if self._cluster.access(item, "TLSRoute") != "absent")
        return next(served, versions[0])

    def _lacks(self) -> list[Finding]:
        needs = []
        if self._entry_type == "TLSRoute":
            needs.append(("ingress_type", self._tls_route_version, "TLSRoute"))
        if self._awx_resource and self._awx.spec.network_policy:
            needs.append(
                (f"network_policy of AWX {self._awx_name}", API_VERSIONS["NetworkPolicy"], "NetworkPolicy")
            )
        answers = ((field, kind, self._cluster.access(version, kind)) for field, version, kind in needs)
        return [lacking(field, kind, access) for field, kind, access in answers if access != "granted"]

    def _optional(self, kind: str, api_version: str, wanted: Object | None) -> list[Change]:
        """Of a kind that upstream's Role does not cover."""
        if wanted:
            return [apply(wanted)]
        may_exist = (
            api_version.partition("/")[0] in self._groups
            and self._cluster.access(api_version, kind) == "granted"
        )
        return [delete(kind, self._name, api_version=api_version)] if may_exist else []

    @property
    def _awx_is_up(self) -> bool:
        awx = self._awx
        return bool(awx.status.image and awx.state.migrated and awx.secrets.all_present and not awx.is_held)

    @cached_property
    def _host(self) -> str:
        if self._entry_type != "Route" or self._spec.external_hostname:
            return self._spec.external_hostname
        return route_host(read_one(self._cluster, "Route", self._name))

    @property
    def _has_host(self) -> bool:
        return bool(self._host) or self._entry_type == "none"

    def _waiting_for_host(self) -> list[Finding]:
        """A copy's does not take the host name of the original's, as far as this operator can see that."""
        host = self._spec.external_hostname
        if not host or not is_for_a_copy(self._resource) or read_one(self._cluster, "Deployment", self._name):
            return []
        return [
            waiting(
                "AddressWithheld",
                f"{host} is left to AWXMeshIngress {name_of(other)} in namespace "
                f"{other['metadata']['namespace']}; delete that, or change external_hostname",
            )
            for other in self._cluster.read([labelled("AWXMeshIngress", {}) | {"namespace": "*"}])[0]
            if other["spec"].get("external_hostname") == host
            and other["metadata"]["uid"] != self._resource["metadata"]["uid"]
        ]

    def _check_name_is_free(self) -> None:
        awx, names = self._awx, self._awx.instance.names
        shares_route = self._name == self._awx_name and self._entry_type == awx.spec.ingress_type == "Route"
        if shares_route or self._name in (names.web, names.task, names.service, names.database):
            raise Stalled(
                "Conflict",
                f"AWX {self._awx_name} has an object named {self._name}; give this resource another name",
            )
        if self._entry_type == "Ingress" == awx.spec.ingress_type and self._name == names.ingress:
            raise Stalled(
                "Conflict",
                f"Ingress {self._name} is that of AWX {self._awx_name}; give this resource another name",
            )

    def _entry(self) -> list[Change]:
        kind, name, hop = self._entry_type, self._name, self._hop
        if kind in ("Ingress", "IngressRouteTCP") and not self._spec.external_hostname:
            raise InvalidSpec("external_hostname", f"an {kind} needs the name that outside nodes dial")
        if kind == "TLSRoute" and not (self._spec.external_hostname and self._spec.gateway_parent_refs):
            field = "gateway_parent_refs" if self._spec.external_hostname else "external_hostname"
            raise InvalidSpec(field, "a TLSRoute needs a Gateway, and the name that outside nodes dial")
        tls_version = self._tls_route_version
        tls_route = gateway.tls_route(name, self._spec, tls_version) if kind == "TLSRoute" else None
        if kind == "Route" and "route.openshift.io" not in self._groups:
            raise InvalidSpec("ingress_type", "this cluster does not serve Routes")
        traefik = self._traefik_version() if kind == "IngressRouteTCP" else ""
        return [
            apply_or_delete("Ingress", name, hop.ingress() if kind == "Ingress" else None),
            apply_or_delete("Route", name, hop.route() if kind == "Route" else None),
            *(
                delete("IngressRouteTCP", name, api_version=other)
                for other in _TRAEFIK_VERSIONS
                if other != traefik
            ),
            *([apply(hop.traefik_route(traefik))] if traefik else []),
            *self._optional("TLSRoute", tls_version, tls_route),
        ]

    def _traefik_version(self) -> str:
        given = self._spec.ingress_api_version
        for version in [given] if given.startswith("traefik.") else _TRAEFIK_VERSIONS:
            if version.partition("/")[0] in self._groups:
                return version
        raise InvalidSpec(
            "ingress_type", "this cluster does not serve Traefik's IngressRouteTCP in that API version"
        )

    def _node(self) -> list[Change]:
        # Under the AWX's own name, the account is the AWX's.
        account = [] if self._name == self._awx_name else [manifest("ServiceAccount", self._name)]
        wanted = [
            *account,
            self._hop.config_map(),
            self._hop.service(),
            self._hop.deployment(self._parts, self._host),
        ]
        policy = (
            network_policies.of_hop(self._name, self._hop.selector) if self._awx.spec.network_policy else None
        )
        return [*self._optional("NetworkPolicy", API_VERSIONS["NetworkPolicy"], policy), *map(apply, wanted)]

    def _registration(self) -> JobSeries:
        return self._series(
            mesh.registration_job(self._parts, self._awx.state.migrated, self._name, self._host), self._host
        )


class MeshRemoval(_MeshSteps):
    """Reads only deployment_name, so that a mistake elsewhere in the spec cannot block a deletion."""

    @step()
    def removal(self) -> StepResult:
        series = self._removal()
        return StepResult(series.changes() if series else [])

    @step()
    def removal_findings(self) -> StepResult:
        series = self._removal()
        return StepResult(
            findings=series.findings("Deregistering", "removing the node from AWX")
            if series and not series.complete
            else []
        )

    def _removal(self) -> JobSeries | None:
        """None when the node was never registered, or its AWX is gone."""
        if not has_usable_name(self._resource) or not self._awx_name or self._awx_resource is None:
            return None
        image = self._awx_resource.get("status", {}).get("image")
        return (
            self._series(mesh.removal_job(self._parts, self._awx.state.migrated or image, self._name))
            if image
            else None
        )
