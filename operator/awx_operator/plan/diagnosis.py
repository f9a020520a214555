"""Why a workload or Job is not ready, in the cluster's own words. Pods are read only when it is not."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from awx_operator.findings import Finding, stalled, waiting
from awx_operator.manifests.instance import Instance
from awx_operator.manifests.postgres import POSTGRES_USER_ID
from awx_operator.plan.cluster import (
    Cluster,
    condition,
    has_succeeded,
    is_finished,
    is_terminating,
    labelled,
    name_of,
    owned_by,
    read_one,
)
from awx_operator.spec.base import Object

_PULL_FAILURES = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_START_FAILURES = ("CreateContainerConfigError", "CreateContainerError", "RunContainerError")
_SET_UP_FAILURES = {
    "FailedMount": ("VolumeUnbound", "Check that volume"),
    "FailedAttachVolume": ("VolumeUnbound", "Check that volume, and what else uses it"),
    "FailedCreatePodSandBox": ("Rejected", "Check the node's network and runtime"),
}
_IPV6_OFF = "Address family not supported"
_TELLING = [
    re.compile(text)
    for text in (f"{_IPV6_OFF}|refused:|Permission denied", r"(?i)error\b|fatal|emerg|failed", r"\S")
]
_DATABASE_ERROR = re.compile(
    r"OperationalError|connection (to server|failed|is bad|timeout)"
    r"|could not (connect|translate host)|password authentication"
)
# How a Job's script names a cause; see report.sh.
_NAMED_CAUSE = re.compile(r"\[([A-Z][A-Za-z]{1,40})\] (.+)")
_QUOTED_CHARACTERS = 1000


def is_rolled_out(workload: Object | None) -> bool:
    if workload is None or is_terminating(workload):
        return False
    status, wanted = workload.get("status", {}), workload["spec"].get("replicas", 1)
    generation, ready = workload["metadata"].get("generation", 0), status.get("readyReplicas", 0)
    if status.get("observedGeneration", generation) < generation or ready < wanted:
        return False
    if workload["kind"] == "StatefulSet":
        return bool(status.get("currentRevision") == status.get("updateRevision"))
    updated = status.get("updatedReplicas", 0 if "conditions" in status else ready)
    return bool(updated >= max(wanted, status.get("replicas", 0)))


def is_at_work(pod: Object) -> bool:
    """A pod is still Pending while its init containers run."""
    status = pod.get("status", {})
    initialising = any("running" in item.get("state", {}) for item in status.get("initContainerStatuses", []))
    return bool(status.get("phase") == "Running" or (status.get("phase") == "Pending" and initialising))


def _exit_behind_sidecar(job: Object, pod: Object) -> Object | None:
    """How the Job's own container ended, in a pod that an injected sidecar keeps alive."""
    own = job["spec"]["template"]["spec"]["containers"][0]["name"]
    states = {
        item["name"]: item.get("state", {}) for item in pod.get("status", {}).get("containerStatuses", [])
    }
    lingering = any("running" in state for name, state in states.items() if name != own)
    return states.get(own, {}).get("terminated") if lingering else None


def telling_line(output: str) -> str:
    lines = output.splitlines()[::-1]
    found = (line.strip() for pattern in _TELLING for line in lines if pattern.search(line))
    line = next(found, "")
    # Cutting a line could leave half a secret, which redaction would no longer know.
    return line if len(line) <= _QUOTED_CHARACTERS else ""


@dataclass(frozen=True)
class Diagnosis:
    cluster: Cluster
    namespace: str

    def workload(self, kind: str, name: str, live: Object | None, reason: str) -> list[Finding]:
        if is_rolled_out(live):
            return []
        progress = waiting(reason, f"Waiting for {kind} {name} to be ready")
        if live is None:
            return [progress]
        if refusal := condition(live, "ReplicaFailure"):
            return [stalled("Rejected", f"{kind} {name} cannot create pods: {refusal.get('message')}")]
        return [*self._troubles(live, self.pods(live)), progress]

    def job(self, job: Object, progress: Finding) -> list[Finding]:
        pods = self.pods(job)
        exits = (_exit_behind_sidecar(job, pod) for pod in pods)
        failure = condition(job, "Failed") or next(
            (ended for ended in exits if ended and ended["exitCode"]), None
        )
        if not failure:
            return [*self._troubles(job, pods), progress]
        words = next((line for pod in pods for line in self._last_words(pod) if line), "")
        words = words or failure.get("message") or failure.get("reason", "no cause was given")
        if named_cause := _NAMED_CAUSE.fullmatch(words):
            return [stalled(named_cause[1], named_cause[2])]
        if _DATABASE_ERROR.search(words):
            reason, advice = "DatabaseUnreachable", "Check the database and its Secret"
        else:
            reason, advice = "JobFailed", f"See `kubectl logs job/{name_of(job)}`"
        return [
            stalled(
                reason,
                f"Job {name_of(job)} failed: {words.rstrip('.')}. {advice}; it is tried again by itself",
            )
        ]

    def exit_behind_sidecar(self, job: Object) -> Object | None:
        pods = [] if is_finished(job) else self.pods(job)
        return next(filter(None, (_exit_behind_sidecar(job, pod) for pod in pods)), None)

    def has_done_its_work(self, job: Object) -> bool:
        return has_succeeded(job) or (self.exit_behind_sidecar(job) or {}).get("exitCode") == 0

    def is_working(self, job: Object) -> bool:
        if is_finished(job) or self.exit_behind_sidecar(job):
            return False
        return any(
            is_at_work(pod) or pod.get("status", {}).get("phase") == "Succeeded" for pod in self.pods(job)
        )

    def report(self, job: Object) -> dict[str, str] | None:
        """The KEY=VALUE lines that a Job's last pod left as it ended. None if that pod is gone."""
        pods = [pod for pod in self.pods(job) if pod.get("status", {}).get("phase") != "Failed"]
        if not pods:
            return None
        said = (
            status.get("state", {}).get("terminated", {}).get("message", "")
            for status in _container_statuses(pods[0])
        )
        return dict(line.partition("=")[::2] for message in said for line in message.splitlines())

    def pod_running(self, job: Object, container: str) -> str:
        return next((name_of(pod) for pod, name in self._running(job) if name == container), "")

    def running_logs(self, job: Object) -> Iterator[str]:
        return (self._log(pod, name, previous=False) for pod, name in self._running(job))

    def database_user(self, instance: Instance, jobs: list[Object]) -> str:
        """A web or task pod, or one of `jobs`, that has not ended."""
        deployments = (instance.names.web, instance.names.task, instance.name)
        for pods in self.cluster.read([labelled("Pod", instance.selector(name)) for name in deployments]):
            for pod in pods:
                if pod.get("status", {}).get("phase") not in ("Succeeded", "Failed"):
                    return f"pod {name_of(pod)}"
        return next((f"Job {name_of(job)}" for job in jobs if not is_finished(job)), "")

    def _running(self, job: Object) -> Iterator[tuple[Object, str]]:
        for pod in self.pods(job):
            for status in _container_statuses(pod):
                if "running" in status.get("state", {}):
                    yield pod, status["name"]

    def pods(self, owner: Object) -> list[Object]:
        """Newest first."""
        if owner["kind"] == "Job":
            found = self.cluster.read([labelled("Pod", {"job-name": name_of(owner)})])[0]
            found = [pod for pod in found if owned_by(pod, owner)]
        else:
            found = self.cluster.read([labelled("Pod", owner["spec"]["selector"]["matchLabels"])])[0]
        current = [pod for pod in found if not is_terminating(pod)]
        return sorted(current, key=lambda pod: pod["metadata"]["creationTimestamp"], reverse=True)

    def _troubles(self, owner: Object, pods: list[Object]) -> Iterator[Finding]:
        # Only a Deployment says in its status that its pods are refused.
        silent = not pods and owner["kind"] != "Deployment"
        event = self._last_event(owner, "FailedCreate", "SuccessfulCreate") if silent else None
        if event and event["reason"] == "FailedCreate":
            yield stalled(
                "Rejected", f"{owner['kind']} {name_of(owner)} cannot create pods: {event['message']}"
            )
        for pod in pods:
            if pod.get("status", {}).get("phase") == "Pending":
                yield from self._placement(pod)
            if pod.get("status", {}).get("phase") not in ("Failed", "Succeeded"):
                for status in _container_statuses(pod):
                    yield from self._container(pod, status)

    def _placement(self, pod: Object) -> Iterator[Finding]:
        for volume in pod["spec"].get("volumes", []):
            if "persistentVolumeClaim" in volume:
                yield from self._claim(volume["persistentVolumeClaim"]["claimName"], pod)
        if pod["spec"].get("nodeName") and not any(map(_has_started, _container_statuses(pod))):
            yield from self._setting_up(pod)
        unplaced = condition(pod, "PodScheduled", "False") or {}
        words = unplaced.get("message", "")
        # What the scheduler says of claims lags behind them, and the claims have spoken above.
        if unplaced.get("reason") == "Unschedulable" and "persistentvolumeclaim" not in words.lower():
            yield stalled(
                "Unschedulable",
                f"No node fits pod {name_of(pod)}: {words.rstrip('.')}. Add capacity, or change its "
                "requests or placement",
            )

    def _setting_up(self, pod: Object) -> Iterator[Finding]:
        """Only Events tell. At first they are normal: a volume may still be leaving another node."""
        event = self._last_event(pod, *_SET_UP_FAILURES)
        if not event:
            return
        age = datetime.now(UTC) - datetime.fromisoformat(pod["metadata"]["creationTimestamp"])
        if event.get("count", 1) >= 5 or age > timedelta(minutes=2):
            reason, advice = _SET_UP_FAILURES[event["reason"]]
            yield stalled(
                reason, f"Pod {name_of(pod)} cannot start: {event['message'].rstrip('.')}. {advice}"
            )

    def _claim(self, name: str, pod: Object) -> Iterator[Finding]:
        claim = read_one(self.cluster, "PersistentVolumeClaim", name)
        if claim is None:
            made_by_controller = any(
                entry["kind"] == "StatefulSet" for entry in pod["metadata"].get("ownerReferences", [])
            )
            report = waiting if made_by_controller else stalled
            yield report("VolumeUnbound", f"Claim {name} does not exist, and pod {name_of(pod)} needs it")
        elif claim.get("status", {}).get("phase") != "Bound":
            storage_class = claim["spec"].get("storageClassName")
            kind = f"class {storage_class}" if storage_class else "no storage class"
            subject = f"Claim {name} ({kind}, {', '.join(claim['spec']['accessModes'])})"
            if event := self._last_event(claim, "ProvisioningFailed", "FailedBinding"):
                yield stalled(
                    "VolumeUnbound",
                    f"{subject} has no volume: {event['message'].rstrip('.')}. Name a storage class "
                    "that can provide one",
                )
            else:
                yield waiting("VolumeUnbound", f"{subject} is waiting for a volume")

    def _container(self, pod: Object, status: Object) -> Iterator[Finding]:
        subject = f"Container {status['name']} of pod {name_of(pod)}"
        state = status.get("state", {})
        reason, words = (state.get("waiting", {}).get(key, "") for key in ("reason", "message"))
        ended = state.get("terminated") or status.get("lastState", {}).get("terminated") or {}
        crashing = reason == "CrashLoopBackOff" or (
            status.get("restartCount", 0) > 1 and ended.get("exitCode") and not status.get("ready")
        )
        if reason in _PULL_FAILURES:
            yield stalled(
                "ImagePullFailed",
                f"{subject} cannot pull {status.get('image')}: {words or reason}. Check the name and "
                "image_pull_secrets",
            )
        elif reason in _START_FAILURES:
            yield stalled("Rejected", f"{subject} cannot start: {words or reason}")
        elif crashing and ended.get("reason") == "OOMKilled":
            yield stalled(
                "OutOfMemory",
                f"{subject} ran out of memory (limit: {_memory_limit(pod, status['name'])}); raise "
                "its resource requirements",
            )
        elif crashing:
            line = telling_line(
                ended.get("message") or self._log(pod, status["name"], previous="terminated" not in state)
            )
            line = line or f"exit code {ended.get('exitCode')}"
            yield stalled(
                "CrashLooping",
                f"{subject} keeps stopping: {line.rstrip('.')}. {_cure(pod, status['name'], line)}",
            )

    def _last_words(self, pod: Object) -> Iterator[str]:
        for status in _container_statuses(pod):
            ended = status.get("state", {}).get("terminated", {})
            if ended.get("reason") == "OOMKilled":
                yield f"out of memory (limit: {_memory_limit(pod, status['name'])})"
            elif ended.get("exitCode"):
                yield telling_line(ended.get("message") or self._log(pod, status["name"], previous=False))

    def _log(self, pod: Object, container: str, *, previous: bool) -> str:
        query = f"container={container}&tailLines=100&previous={str(previous).lower()}"
        return self.cluster.text(f"/api/v1/namespaces/{self.namespace}/pods/{name_of(pod)}/log?{query}")

    def _last_event(self, subject: Object, *reasons: str) -> Object | None:
        selector = f"fieldSelector=involvedObject.uid%3D{subject['metadata']['uid']}"
        listing = json.loads(
            self.cluster.text(f"/api/v1/namespaces/{self.namespace}/events?{selector}") or "{}"
        )
        events = [event for event in listing.get("items") or [] if event.get("reason") in reasons]
        return max(events, key=lambda event: int(event["metadata"]["resourceVersion"]), default=None)


def _container_statuses(pod: Object) -> list[Object]:
    status = pod.get("status", {})
    return [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]


def _has_started(container_status: Object) -> bool:
    reason = container_status.get("state", {}).get("waiting", {}).get("reason")
    return reason not in ("ContainerCreating", "PodInitializing")


def _memory_limit(pod: Object, name: str) -> str:
    containers = [*pod["spec"].get("initContainers", []), *pod["spec"]["containers"]]
    resources = {item["name"]: item.get("resources", {}) for item in containers}
    return str(resources.get(name, {}).get("limits", {}).get("memory", "none"))


def _cure(pod: Object, container: str, line: str) -> str:
    if _IPV6_OFF in line:
        return "The node has no IPv6; set ipv6_disabled to true"
    if container == "postgres" and re.search("Permission denied|not permitted", line):
        claims = (
            volume["persistentVolumeClaim"]["claimName"]
            for volume in pod["spec"]["volumes"]
            if "persistentVolumeClaim" in volume
        )
        return (
            f"User {POSTGRES_USER_ID} cannot write to claim {next(claims, '')}; set "
            "postgres_data_volume_init to true"
        )
    return f"See `kubectl logs {name_of(pod)} -c {container} --previous`"
