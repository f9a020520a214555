"""The objects of an instance, each with how it is doing and, from the operator's own diagnosis, why."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from awx_operator.cli.health.verdict import State, verdict
from awx_operator.cli.live.api import Api
from awx_operator.cli.live.instances import belonging_to
from awx_operator.core.findings import Finding, waiting
from awx_operator.core.objects import Object, annotation, condition, has_succeeded, name_of, owned_by
from awx_operator.diagnosis.evidence import container_statuses
from awx_operator.diagnosis.workloads import Diagnosis
from awx_operator.instance.servers import SUPERSEDED
from awx_operator.manifests.instance import LABEL
from awx_operator.manifests.names import Names

_QUOTES_A_CONTAINER = ("CrashLooping", "JobFailed", "DatabaseUnreachable", "PodNotReady")


@dataclass(frozen=True)
class Part:
    kind: str
    name: str
    state: State
    summary: str
    cause: str = ""
    parts: list["Part"] = field(default_factory=list)


@dataclass(frozen=True)
class Parts:
    api: Api
    awx: Object
    # A container's output may hold secrets, and only those that can be read can be masked.
    may_quote: bool

    def all(self) -> list[Part]:
        return [
            *map(self._workload, [*self._owned("StatefulSet"), *self._owned("Deployment")[::-1]]),
            *self._outdated_claims(),
            *map(self._job, self._owned("Job")),
            *map(_service, self._owned("Service")),
            *map(_entry, [*self._owned("Ingress"), *self._owned("Route")]),
            *self._hops(),
        ]

    @property
    def _diagnosis(self) -> Diagnosis:
        return Diagnosis(self.api, self.api.namespace)

    def _owned(self, kind: str) -> list[Object]:
        labels = {f"{LABEL}part-of": name_of(self.awx)}
        return [item for item in self.api.select(kind, labels) if owned_by(item, self.awx)]

    def _workload(self, live: Object) -> Part:
        kind, name, pods = live["kind"], name_of(live), self._diagnosis.pods(live)
        summary = f"{live.get('status', {}).get('readyReplicas', 0)}/{live['spec'].get('replicas', 1)} ready"
        part = Part(kind, name, "Ready", summary, parts=[*map(_pod, pods), *self._claims(pods)])
        return self._judged(part, self._diagnosis.workload(kind, name, live, "RollingOut"))

    def _job(self, job: Object) -> Part:
        if has_succeeded(job):
            return Part("Job", name_of(job), "Ready", "complete")
        summary = "failed" if condition(job, "Failed") else "at work"
        part = Part(
            "Job", name_of(job), "Reconciling", summary, parts=list(map(_pod, self._diagnosis.pods(job)))
        )
        return self._judged(part, self._diagnosis.job(job, waiting("Working", "")))

    def _judged(self, part: Part, findings: list[Finding]) -> Part:
        trouble = next((item for item in findings if item.severity == "stalled"), None)
        if trouble is None:
            return replace(part, state="Reconciling") if findings else part
        withheld = trouble.reason in _QUOTES_A_CONTAINER and not self.may_quote
        return replace(
            part,
            state="Stalled",
            cause=trouble.reason if withheld else f"{trouble.reason}: {trouble.message}",
        )

    def _claims(self, pods: list[Object]) -> Iterator[Part]:
        volumes = (volume for pod in pods for volume in pod["spec"].get("volumes", []))
        names = {
            item["persistentVolumeClaim"]["claimName"] for item in volumes if "persistentVolumeClaim" in item
        }
        for name in sorted(names):
            claim = self.api.get("PersistentVolumeClaim", name) or {
                "spec": {},
                "status": {"phase": "Missing"},
            }
            phase, spec = claim.get("status", {}).get("phase", "Pending"), claim["spec"]
            facts = [
                phase,
                spec.get("resources", {}).get("requests", {}).get("storage"),
                spec.get("storageClassName"),
            ]
            state: State = "Ready" if phase == "Bound" else "Reconciling"
            yield Part("PersistentVolumeClaim", name, state, ", ".join(filter(None, facts)))

    def _outdated_claims(self) -> Iterator[Part]:
        for names in Names(name_of(self.awx)).by_postgres_major.values():
            if major := annotation(self.api.get("PersistentVolumeClaim", names.database_claim), SUPERSEDED):
                summary = f"unused, and kept from before the move to PostgreSQL {major}"
                yield Part("PersistentVolumeClaim", names.database_claim, "Ready", summary)

    def _hops(self) -> Iterator[Part]:
        for hop in belonging_to(self.api, "AWXMeshIngress", self.awx):
            found = verdict(self.api, hop)
            cause = found.message if found.state == "Stalled" else ""
            yield Part(hop["kind"], name_of(hop), found.state, found.reason, cause)


def _pod(pod: Object) -> Part:
    status, containers = pod.get("status", {}), container_statuses(pod)
    held = (item.get("state", {}).get("waiting", {}).get("reason") for item in containers)
    facts = [next(filter(None, held), status.get("phase", "Pending"))]
    if restarts := sum(item.get("restartCount", 0) for item in containers):
        facts.append(f"restarts: {restarts}")
    return Part("Pod", name_of(pod), "Ready" if condition(pod, "Ready") else "Reconciling", ", ".join(facts))


def _service(service: Object) -> Part:
    spec = service["spec"]
    ports = [
        ":".join(str(port[key]) for key in ("port", "nodePort") if key in port)
        for port in spec.get("ports", [])
    ]
    given = service.get("status", {}).get("loadBalancer", {}).get("ingress", [])
    addresses = [entry.get("hostname") or entry.get("ip", "") for entry in given]
    return Part("Service", name_of(service), "Ready", " ".join([spec["type"], *addresses, *ports]))


def _entry(entry: Object) -> Part:
    hosts = [rule.get("host") or "any host" for rule in entry["spec"].get("rules", [entry["spec"]])]
    return Part(entry["kind"], name_of(entry), "Ready", ", ".join(hosts))
