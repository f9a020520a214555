"""Claims, whose specs hardly change. One with a volume is never deleted; it can only grow."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

from awx_operator.core.changes import Change, amend, apply, apply_or_delete, patch, remove
from awx_operator.core.cluster import Cluster, named
from awx_operator.core.findings import Finding, warning
from awx_operator.core.objects import Object, annotation, condition, is_terminating, name_of, owned_by
from awx_operator.diagnosis.workloads import Diagnosis, is_rolled_out
from awx_operator.instance.ownership import disowning
from awx_operator.instance.situation import Situation
from awx_operator.manifests import claims, postgres
from awx_operator.manifests.names import Names
from awx_operator.manifests.volume_group import GROUP_ANNOTATION
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.values import amount

_CLAIM = "PersistentVolumeClaim"


def _size(claim_spec: Object) -> str:
    return str(claim_spec["resources"]["requests"]["storage"])


def _is_bound(claim: Object) -> bool:
    return (
        bool(claim["spec"].get("volumeName")) or claim.get("status", {}).get("phase", "Pending") != "Pending"
    )


def is_blank(claim: Object) -> bool:
    """One that waits for a snapshot, a clone or a chosen volume has data on its way."""
    return not _is_bound(claim) and not claim["spec"].keys() & {"dataSource", "dataSourceRef", "selector"}


def _is_other_kind(wanted: Object, live: Object) -> bool:
    """Without a class in the spec, the cluster's default is as good as any."""
    class_differs = "storageClassName" in wanted and wanted["storageClassName"] != live.get(
        "storageClassName", ""
    )
    return bool(class_differs or wanted["accessModes"] != live["accessModes"])


def differs(wanted: Object, live: Object) -> bool:
    return _is_other_kind(wanted, live) or amount(_size(wanted)) != amount(_size(live))


def _as_it_is(live: Object) -> Object:
    """The parts of a claim's spec that the operator sets, and that the API will not let it change."""
    return {key: live[key] for key in ("accessModes", "resources", "storageClassName") if key in live}


def keeping_claims(awx: Object, cluster: Cluster) -> list[Change]:
    """Upstream's claims go with the AWX, also those that the spec no longer asks for."""
    given = awx.get("spec") or {}
    metrics = (
        given.get("metrics_utility_pvc_claim") or f"{given.get('deployment_type') or 'awx'}-metrics-utility"
    )
    found = cluster.read([named(_CLAIM, name) for name in (Names(name_of(awx)).projects_claim, metrics)])
    return [change for claims in found for claim in claims for change in disowning(claim, awx)]


@dataclass(frozen=True)
class _BoundClaim:
    size_field: str
    name: str
    wanted: Object
    live: Object


@dataclass(frozen=True)
class Storage:
    awx: Situation
    diagnosis: Diagnosis

    def database_changes(self) -> list[Change]:
        instance = self.awx.instance
        if not self.awx.inputs.managed_database:
            return []
        names = instance.names
        around = [
            apply(postgres.service(instance)),
            *(apply(postgres.service(instance, name)) for name in self._other_names),
            apply_or_delete("ConfigMap", names.database_settings, postgres.settings(instance)),
        ]
        if self._replaces_database:
            doomed = [
                self.awx.own("StatefulSet", names.database),
                self._is_empty_claim and self.awx.database_claim,
            ]
            return [*around, *(remove(live) for live in doomed if live)]
        return [*around, *self._marking(), *self.stateful_set(), *self._stuck_pods()]

    def stateful_set(self) -> list[Change]:
        awx, live, claim = self.awx, self.awx.database, self.awx.database_claim
        leaving = (live and is_terminating(live)) or (not live and claim and is_terminating(claim))
        if not awx.inputs.managed_database or self._replaces_database or leaving:
            return []
        template = self._live_template
        wanted = _as_it_is(template) if template else claims.database_claim_spec(awx.instance)
        instance, asked = awx.instance, annotation(awx.resource, GROUP_ANNOTATION)
        if not asked and (self._works_without_group or annotation(claim, GROUP_ANNOTATION) == "none"):
            instance = replace(instance, volume_group=None)
        adoptable = None if asked and instance.volume_group is not None else live
        return [apply(postgres.stateful_set(instance, awx.inputs, wanted, adoptable))]

    def claim_changes(self) -> Iterator[Change]:
        """They have no owner: what they hold is nowhere else."""
        for _, wanted in self._own_claims():
            live = self.awx.live(_CLAIM, name_of(wanted))
            if live is None:
                yield apply(wanted, owned=False)
            elif not self.awx.own(_CLAIM, name_of(wanted)) or is_terminating(live):
                continue  # It is used as it is.
            elif is_blank(live) and differs(wanted["spec"], live["spec"]):
                yield remove(live)
            else:
                yield apply(wanted | {"spec": _as_it_is(live["spec"])}, owned=False)

    def growth(self) -> list[Change]:
        return [
            patch(_CLAIM, claim.name, spec={"resources": {"requests": {"storage": _size(claim.wanted)}}})
            for claim in self._bound_claims()
            if self._shortfall(claim) > 0 and not self._is_inherited(claim)
        ]

    def warnings(self) -> Iterator[Finding]:
        for claim in self._bound_claims():
            holds = f"{claim.size_field}: claim {claim.name} holds {_size(claim.live)}"
            if self._shortfall(claim) < 0:
                yield warning("VolumeUnchanged", f"{holds} and cannot shrink; ask for at least that")
            elif self._shortfall(claim) > 0 and self._is_inherited(claim):
                yield warning(
                    "VolumeUnchanged", f"{holds}, as before the take-over; change the size to grow it"
                )
            if _is_other_kind(claim.wanted, claim.live):
                problem = f"Claim {claim.name} has data, so it keeps its storage class and access mode"
                yield warning(
                    "VolumeUnchanged", f"{problem}; put the spec back, or move the data by backup and restore"
                )

    @property
    def _other_names(self) -> list[str]:
        """Of other versions' Services. Whatever still uses one must reach the data, not an outdated copy."""
        awx = self.awx
        names = (item.database for item in awx.instance.names.by_postgres_major.values())
        return [
            name
            for name in names
            if name != awx.instance.names.database
            and (name == awx.inputs.database_service or awx.own("Service", name))
        ]

    def _shortfall(self, claim: _BoundClaim) -> Decimal:
        """A claim that was made or grown by hand is not at odds with a size that nobody wrote."""
        difference = amount(_size(claim.wanted)) - amount(_size(claim.live))
        is_default = (
            getattr(self.awx.spec, claim.size_field) == AWXSpec.model_fields[claim.size_field].default
        )
        # The CRD writes the other defaults into the spec, where they cannot be told from a wish.
        unasked = is_default and (difference < 0 or claim.name == self.awx.instance.names.database_claim)
        return Decimal(0) if unasked else difference

    def _is_inherited(self, claim: _BoundClaim) -> bool:
        return self.awx.state.sizes.get(claim.name) == _size(claim.wanted)

    def _own_claims(self) -> list[tuple[str, Object]]:
        wanted = {
            "projects_storage_size": claims.projects_claim(self.awx.instance),
            "metrics_utility_pvc_claim_size": claims.metrics_claim(self.awx.instance),
        }
        return [(size_field, claim) for size_field, claim in wanted.items() if claim]

    def _bound_claims(self) -> Iterator[_BoundClaim]:
        awx = self.awx
        for size_field, wanted in self._own_claims():
            live = awx.live(_CLAIM, name_of(wanted))
            if live and awx.own(_CLAIM, name_of(live)) and _is_bound(live):
                yield _BoundClaim(size_field, name_of(live), wanted["spec"], live["spec"])
        if awx.inputs.managed_database and (live := awx.database_claim) and _is_bound(live):
            wanted = claims.database_claim_spec(awx.instance)
            yield _BoundClaim("postgres_storage_requirements", name_of(live), wanted, live["spec"])

    @property
    def _works_without_group(self) -> bool:
        live = self.awx.database
        if not live or not live["spec"].get("replicas") or not is_rolled_out(live):
            return False
        return "fsGroup" not in live["spec"]["template"]["spec"].get("securityContext", {})

    def _marking(self) -> list[Change]:
        """On the claim, the knowledge lasts as long as the volume."""
        claim, mark = self.awx.database_claim, {"annotations": {GROUP_ANNOTATION: "none"}}
        is_known = claim and self._works_without_group and not self.awx.instance.openshift
        return [amend(claim, metadata=mark)] if claim and is_known else []

    @property
    def _live_template(self) -> Object | None:
        templates = self.awx.database["spec"].get("volumeClaimTemplates") if self.awx.database else None
        return templates[0]["spec"] if templates else None

    @property
    def _is_empty_claim(self) -> bool:
        """Made by the StatefulSet, and never given a volume."""
        claim = self.awx.database_claim
        labels = postgres.selector(self.awx.instance).items()
        return bool(claim and is_blank(claim) and labels <= claim["metadata"].get("labels", {}).items())

    @cached_property
    def _replaces_database(self) -> bool:
        """While there is no data, a corrected class or size takes effect by starting over."""
        wanted, template, claim = (
            claims.database_claim_spec(self.awx.instance),
            self._live_template,
            self.awx.database_claim,
        )
        if self.awx.status.image or self.awx.state.version or (claim and not self._is_empty_claim):
            return False
        if template is None:
            return bool(claim and not is_terminating(claim) and differs(wanted, claim["spec"]))
        return differs(wanted, template) or wanted.get("storageClassName") != template.get("storageClassName")

    def _stuck_pods(self) -> list[Change]:
        """A StatefulSet does not replace a pod that is not ready, even once its template is mended."""
        live = self.awx.database
        if live is None or is_rolled_out(live):
            return []
        status = live.get("status", {})
        if (
            status.get("observedGeneration") != live["metadata"]["generation"]
            or "updateRevision" not in status
        ):
            return []
        return [
            remove(pod)
            for pod in self.diagnosis.pods(live)
            if pod["metadata"]["labels"].get("controller-revision-hash") != status["updateRevision"]
            and owned_by(pod, live)
            and not condition(pod, "Ready")
        ]
