"""What keeps one pod from running: its root cause, in the cluster's words, with the next step."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from awx_operator.core.cluster import read_one
from awx_operator.core.findings import Finding, stalled, waiting, watched
from awx_operator.core.objects import Object, condition, has_ended, name_of
from awx_operator.diagnosis.evidence import (
    DATABASE_ERROR,
    IPV6_OFF,
    Evidence,
    age_of,
    container_statuses,
    last_exit,
    since,
)
from awx_operator.manifests.instance import POSTGRES_USER_ID
from awx_operator.manifests.volume_group import GROUP_ANNOTATION

DATABASE_ADVICE = "Check the database and its Secret"
_PULL_FAILURES = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_START_FAILURES = ("CreateContainerConfigError", "CreateContainerError", "RunContainerError")
_SET_UP_FAILURES = {
    "FailedMount": ("VolumeUnbound", "Check that volume"),
    "FailedAttachVolume": ("VolumeUnbound", "Check that volume, and what else uses it"),
    "FailedCreatePodSandBox": ("Rejected", "Check the node's network and runtime"),
}
# By what the scheduler says. The first that fits is given.
_PLACEMENT_ADVICE = {
    "Insufficient": "Add capacity, or lower its *_resource_requirements",
    "selector": "Label a node, or change its *_selector or *_affinity",
    "taint": "Remove the taint, or add to its *tolerations",
    "": "Add a node that fits, or change its placement",
}
# The kubelet takes turns between the error and a back-off that wraps it.
_PULL_NOISE = re.compile(r'^Back-off pulling image "[^"]*"(: ErrImagePull: )?|:\d{4,5}(?=->)')
_SLOWEST_PROVISIONER = timedelta(minutes=5)
_SLOWEST_START = timedelta(minutes=10)
_SHORT_LIFE = timedelta(minutes=5)


@dataclass(frozen=True)
class PodTroubles:
    evidence: Evidence
    pod: Object

    def all(self) -> Iterator[Finding]:
        phase = self.pod.get("status", {}).get("phase")
        if phase == "Pending":
            yield from self._placement()
        if not has_ended(self.pod):
            for status in container_statuses(self.pod):
                yield from self._container(status)

    def unexplained(self) -> Iterator[Finding]:
        """For a pod that is meant to be ready. A large image may honestly take long to arrive."""
        unready = condition(self.pod, "PodScheduled", "False") or condition(self.pod, "Ready", "False")
        if not unready or has_ended(self.pod):
            return
        moment = unready.get("lastTransitionTime") or self.pod["metadata"]["creationTimestamp"]
        if since(moment) < _SLOWEST_START:
            return
        self.evidence.conceal(self.pod)
        event = next(iter(self.evidence.open_warnings(self.pod)), None)
        if event or not self._is_creating_a_container:
            words = (event or unready).get("message") or "no cause is given"
            yield stalled(
                "PodNotReady",
                f"Pod {self._name} has not been ready since {moment}: "
                f"{words.strip().rstrip('.')}. See `kubectl describe pod {self._name}`",
            )

    def overdue(self) -> Iterator[Finding]:
        """For a pod that is being deleted."""
        if since(self.pod["metadata"]["deletionTimestamp"]) > _SLOWEST_START:
            node = self.pod["spec"].get("nodeName", "none")
            yield stalled(
                "PodNotReady",
                f"Pod {self._name} should have ended at {self.pod['metadata']['deletionTimestamp']}. "
                f"Check its finalizers, and its node ({node})",
            )

    @property
    def _name(self) -> str:
        return name_of(self.pod)

    @property
    def _claims(self) -> list[str]:
        volumes = self.pod["spec"].get("volumes", [])
        return [
            item["persistentVolumeClaim"]["claimName"] for item in volumes if "persistentVolumeClaim" in item
        ]

    @property
    def _is_creating_a_container(self) -> bool:
        statuses = container_statuses(self.pod)
        return not any(item.get("started") for item in statuses) and not all(map(_has_started, statuses))

    @property
    def _is_getting_a_node(self) -> bool:
        """From an autoscaler, or by the eviction of other pods."""
        event = self.evidence.last_event(self.pod, "TriggeredScaleUp", "Nominated", "NotTriggerScaleUp")
        promised = self.pod["status"].get("nominatedNodeName") or (
            event and event["reason"] != "NotTriggerScaleUp"
        )
        return bool(promised and age_of(self.pod) < _SLOWEST_START)

    def _placement(self) -> Iterator[Finding]:
        unplaced = condition(self.pod, "PodScheduled", "False") or {}
        words = unplaced.get("message", "") if unplaced.get("reason") == "Unschedulable" else ""
        # What follows is about evicting other pods, and tells nothing more.
        words = re.split(r" (no new claims to deallocate, )?preemption: ", words)[0].rstrip(".")
        lacks_volume = "didn't find available persistent volumes" in words
        for name in self._claims:
            yield from self._claim(name, words if lacks_volume else "")
        if self.pod["spec"].get("nodeName") and not any(map(_has_started, container_statuses(self.pod))):
            yield from self._setting_up()
        # What the scheduler says of claims lags behind them, and the claims have spoken above.
        if not words or "persistentvolumeclaim" in words.lower():
            return
        if self._is_getting_a_node:
            yield watched(waiting("Unschedulable", f"Pod {self._name} waits for a node that is on its way"))
        else:
            advice = next(advice for sign, advice in _PLACEMENT_ADVICE.items() if sign in words)
            yield stalled("Unschedulable", f"No node fits pod {self._name}: {words}. {advice}")

    def _setting_up(self) -> Iterator[Finding]:
        """Only Events tell. At first they are normal: a volume may still be leaving another node."""
        warnings = self.evidence.open_warnings(self.pod)
        event = next((item for item in warnings if item.get("reason") in _SET_UP_FAILURES), None)
        if event and (event.get("count", 1) >= 5 or age_of(self.pod) > timedelta(minutes=2)):
            reason, advice = _SET_UP_FAILURES[event["reason"]]
            if "applyFSGroup" in event["message"]:
                advice = (
                    f"The storage refuses a change of group; annotate the AWX with {GROUP_ANNOTATION}=none"
                )
            yield stalled(reason, f"Pod {self._name} cannot start: {event['message'].rstrip('.')}. {advice}")

    def _claim(self, name: str, schedulers_words: str) -> Iterator[Finding]:
        claim = read_one(self.evidence.cluster, "PersistentVolumeClaim", name)
        if claim is None:
            owners = self.pod["metadata"].get("ownerReferences", [])
            problem = f"Claim {name} does not exist, and pod {self._name} needs it"
            if any(entry["kind"] == "StatefulSet" for entry in owners):
                yield waiting("VolumeUnbound", problem)
            else:
                yield stalled("VolumeUnbound", f"{problem}. Create it, or name another")
        elif claim.get("status", {}).get("phase") != "Bound":
            storage_class = claim["spec"].get("storageClassName")
            kind = f"class {storage_class}" if storage_class else "no storage class"
            subject = f"Claim {name} ({kind}, {', '.join(claim['spec']['accessModes'])})"
            event = self.evidence.last_event(claim, "ProvisioningFailed", "FailedBinding")
            advice = "Name a storage class that can provide one"
            if not event and age_of(claim) > _SLOWEST_PROVISIONER:
                event = self.evidence.last_event(claim, "ExternalProvisioning", "Provisioning")
                advice = "Check the provisioner of its class" if event else advice
            if words := event["message"] if event else schedulers_words:
                yield stalled("VolumeUnbound", f"{subject} has no volume: {words.rstrip('.')}. {advice}")
            else:
                yield watched(waiting("VolumeUnbound", f"{subject} is waiting for a volume"))

    def _container(self, status: Object) -> Iterator[Finding]:
        subject = f"Container {status['name']} of pod {self._name}"
        state = status.get("state", {})
        reason, words = (state.get("waiting", {}).get(key, "") for key in ("reason", "message"))
        if reason in (*_PULL_FAILURES, *_START_FAILURES):
            self.evidence.conceal(self.pod)
        if reason in _PULL_FAILURES:
            cause = _PULL_NOISE.sub("", words) or self._pull_error() or reason
            advice = "Check the name and image_pull_secrets"
            yield stalled(
                "ImagePullFailed", f"{subject} cannot pull {status.get('image')}: {cause}. {advice}"
            )
        elif reason in _START_FAILURES:
            advice = "Create what it lacks, or correct the field that asks for it"
            yield stalled("Rejected", f"{subject} cannot start: {words or reason}. {advice}")
        elif reason == "CrashLoopBackOff" or _keeps_stopping(status, self._is_init(status)):
            yield self._crash(subject, status)
        elif "running" in state and status.get("restartCount") and self._awaits_database(status):
            line = self.evidence.last_words(self.pod, status)
            if DATABASE_ERROR.search(line):
                yield _database_lost(subject, line)

    def _is_init(self, status: Object) -> bool:
        return status in self.pod["status"].get("initContainerStatuses", [])

    def _pull_error(self) -> str:
        """Before Kubernetes 1.32, the back-off does not repeat it."""
        before = self.evidence.events(self.pod)
        said = (item["message"] for item in before if item["message"].startswith("Failed to pull image"))
        return _PULL_NOISE.sub("", next(said, "").partition('": ')[2])

    def _awaits_database(self, status: Object) -> bool:
        """AWX's launch scripts do so for ever, and the container counts as ready meanwhile."""
        if lines := self.evidence.log(self.pod, status["name"]).splitlines():
            return "wait-for-migrations" in lines[-1]
        return since(status["state"]["running"]["startedAt"]) < timedelta(minutes=2)

    def _crash(self, subject: str, status: Object) -> Finding:
        container, ended = status["name"], last_exit(status)
        if ended.get("reason") == "OOMKilled":
            return stalled("OutOfMemory", out_of_memory(self.pod, container))
        line = self.evidence.last_words(self.pod, status) or f"exit code {ended.get('exitCode')}"
        if container != "postgres" and DATABASE_ERROR.search(line):
            return _database_lost(subject, line)
        cure = self._cure(container, line)
        return stalled("CrashLooping", f"{subject} keeps stopping: {line.rstrip('.')}. {cure}")

    def _cure(self, container: str, line: str) -> str:
        if IPV6_OFF in line:
            return "The node has no IPv6; set ipv6_disabled to true"
        if container == "postgres" and re.search("Permission denied|not permitted", line):
            claim = next(iter(self._claims), "")
            cure = "set postgres_data_volume_init to true"
            return f"User {POSTGRES_USER_ID} cannot write to claim {claim}; {cure}"
        return f"See `kubectl logs {self._name} -c {container} --previous`"


def out_of_memory(pod: Object, name: str) -> str:
    containers = [*pod["spec"].get("initContainers", []), *pod["spec"]["containers"]]
    resources = {item["name"]: item.get("resources", {}) for item in containers}
    limit = resources.get(name, {}).get("limits", {}).get("memory", "none")
    problem = f"Container {name} of pod {name_of(pod)} ran out of memory (limit: {limit})"
    return f"{problem}; raise its *_resource_requirements"


def _database_lost(subject: str, line: str) -> Finding:
    problem = f"{subject} cannot use the database: {line.rstrip('.')}"
    return stalled("DatabaseUnreachable", f"{problem}. {DATABASE_ADVICE}")


def _has_started(container_status: Object) -> bool:
    reason = container_status.get("state", {}).get("waiting", {}).get("reason")
    return reason not in ("ContainerCreating", "PodInitializing")


def _keeps_stopping(status: Object, is_init: bool) -> bool:
    """Without a probe it is ready between two crashes, so it must first outlast its last short life."""
    state, ended = status.get("state", {}), last_exit(status)
    if status.get("restartCount", 0) < 2 or not (ended.get("startedAt") and ended.get("finishedAt")):
        return False
    life = since(ended["startedAt"]) - since(ended["finishedAt"])
    # Init containers run again after a reboot. AWX's own end with code 0 when a daemon has failed.
    if life > _SHORT_LIFE or (is_init and not ended["exitCode"]):
        return False
    if "running" in state:
        return since(state["running"]["startedAt"]) < life + timedelta(seconds=10)
    return "terminated" in state
