"""How a workload or Job is doing, and why it is not ready."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta

from awx_operator.core.cluster import Cluster, labelled
from awx_operator.core.findings import Finding, stalled, waiting, watched
from awx_operator.core.objects import (
    Object,
    condition,
    has_ended,
    has_succeeded,
    is_finished,
    is_terminating,
    name_of,
    owned_by,
)
from awx_operator.diagnosis.evidence import (
    DATABASE_ERROR,
    Evidence,
    age_of,
    container_statuses,
    is_sidecar,
    since,
)
from awx_operator.diagnosis.pods import DATABASE_ADVICE, PodTroubles, out_of_memory
from awx_operator.manifests.instance import Instance

# How a Job's script names a cause; see report.sh.
_SEE_THE_LOG = "See `kubectl logs job/"
_NAMED_CAUSE = re.compile(r"\[([A-Z][A-Za-z]{1,40})\] (.+)")
_REFUSAL_ADVICE = {
    "PodSecurity": (
        "Annotate the AWX with awx.ansible.com/pod-security=restricted, or set security_context_settings and "
        "postgres_security_context_settings to fit the policy"
    ),
    "must specify": "Give the *_resource_requirements that the quota asks for",
    "quota": "Raise the quota, or lower the *_resource_requirements",
    "": "Change what is refused, or the rule that refuses it",
}
# Each try is at a pod of another name.
_REFUSED_POD = re.compile(r'^.*?pods "[^"]*" is forbidden: ', re.DOTALL)
# Longer than a pod takes to start and to give up on a silent database.
_TIME_TO_FAIL_AGAIN = timedelta(seconds=60)
_LONGEST_SILENCE = timedelta(minutes=30)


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
    initialising = any(
        "running" in item.get("state", {}) and not is_sidecar(pod, item["name"])
        for item in status.get("initContainerStatuses", [])
    )
    return bool(status.get("phase") == "Running" or (status.get("phase") == "Pending" and initialising))


def _current(pods: list[Object]) -> list[Object]:
    """Those that are not leaving, newest first."""
    staying = [pod for pod in pods if not is_terminating(pod)]
    return sorted(staying, key=lambda pod: pod["metadata"]["creationTimestamp"], reverse=True)


def _own_container(job: Object) -> str:
    return str(job["spec"]["template"]["spec"]["containers"][0]["name"])


def _states(pod: Object) -> dict[str, Object]:
    return {
        item["name"]: item.get("state", {}) for item in pod.get("status", {}).get("containerStatuses", [])
    }


def _own_exit(job: Object, pod: Object) -> Object | None:
    return _states(pod).get(_own_container(job), {}).get("terminated")


def _exit_behind_sidecar(job: Object, pod: Object) -> Object | None:
    """How the Job's own container ended, in a pod that an injected sidecar keeps alive."""
    return _own_exit(job, pod) if any("running" in state for state in _states(pod).values()) else None


def _refusal(owner: Object, words: str) -> Finding:
    advice = next(advice for sign, advice in _REFUSAL_ADVICE.items() if sign in words)
    cause = _REFUSED_POD.sub("", words).rstrip(".")
    return stalled("Rejected", f"{owner['kind']} {name_of(owner)} cannot create pods: {cause}. {advice}")


def _failed(job: Object) -> str:
    """Every failure's message begins so, by which its next try knows it."""
    return f"Job {name_of(job)} failed:"


def without_advice(failure: Finding) -> str:
    """For when the Job is about to go, and its log with it."""
    return failure.message.partition(f". {_SEE_THE_LOG}")[0]


def _failure(job: Object, words: str) -> Finding:
    if named_cause := _NAMED_CAUSE.fullmatch(words):
        return stalled(named_cause[1], f"{_failed(job)} {named_cause[2]}")
    if DATABASE_ERROR.search(words):
        reason, advice = "DatabaseUnreachable", DATABASE_ADVICE
    else:
        reason, advice = "JobFailed", f"{_SEE_THE_LOG}{name_of(job)}`"
    return stalled(reason, f"{_failed(job)} {words.rstrip('.')}. {advice}; it is tried again by itself")


@dataclass(frozen=True)
class Diagnosis:
    cluster: Cluster
    namespace: str
    # A Job counts as done once its container has succeeded, some seconds before the cluster says so.
    is_eager: bool = False

    def workload(self, kind: str, name: str, live: Object | None, reason: str) -> list[Finding]:
        progress = waiting(reason, f"Waiting for {kind} {name} to be ready")
        if live is None:
            return [progress]
        if is_rolled_out(live):
            # Only AWX's containers lack a probe, and so can be ready while they do not work.
            return list(self.pod_troubles(self.pods(live))) if kind == "Deployment" else []
        if refusal := condition(live, "ReplicaFailure"):
            return [_refusal(live, refusal.get("message", ""))]
        all_pods = self._all_pods(live)
        return [*self._troubles(live, all_pods, progress), *self._unexplained(_current(all_pods)), progress]

    def job(self, job: Object, progress: Finding) -> list[Finding]:
        all_pods = self._all_pods(job)
        pods = _current(all_pods)
        exits = (_exit_behind_sidecar(job, pod) for pod in pods)
        failure = condition(job, "Failed") or next(
            (ended for ended in exits if ended and ended["exitCode"]), None
        )
        words = next((line for pod in pods for line in self._last_words(pod) if line), "")
        if failure:
            return [_failure(job, words or failure.get("message") or failure.get("reason", "no cause given"))]
        if age_of(job) < _TIME_TO_FAIL_AGAIN:
            progress = replace(progress, retry_of=_failed(job))
            # Its second pod is under way, and would take as long again to say the same.
            if DATABASE_ERROR.search(words):
                return [_failure(job, words)]
        unstarted = [pod for pod in pods if not is_at_work(pod)]
        return [*self._troubles(job, all_pods, progress), *self._unexplained(unstarted), progress]

    def lone_pod(self, pod: Object) -> list[Finding]:
        """The troubles of one that has no Job."""
        if not has_ended(pod):
            return [*self.pod_troubles([pod]), *self._unexplained([] if is_at_work(pod) else [pod])]
        words = next(filter(None, self._last_words(pod)), pod["status"].get("message", "no cause given"))
        named_cause = _NAMED_CAUSE.fullmatch(words)
        reason, cause = named_cause.groups() if named_cause else ("JobFailed", words)
        return [stalled(reason, f"Pod {name_of(pod)} failed: {cause}")]

    def stuck(self, job: Object, progress: Finding) -> list[Finding]:
        """For a Job that prints each step, and says when it waits for a lock; see migrate.sh."""
        if (too_early := 20 - age_of(job).total_seconds()) > 0:
            return [replace(progress, at_most=too_early + 1)]
        own = _own_container(job)
        for pod in (pod for pod, container in self._running(job) if container == own):
            lines = self._evidence.log(pod, own, timestamps=True).splitlines()
            moment, _, line = lines[-1].partition(" ") if lines else ("", "", "")
            if blocked := re.search(r"\[JobStuck\] (.+)", line):
                return [stalled("JobStuck", f"Job {name_of(job)} is stuck. {blocked[1]}")]
            if re.fullmatch(r"[-\d]+T[:.\d]+(Z|[-+][:\d]+)", moment) and since(moment) > _LONGEST_SILENCE:
                problem = f"Job {name_of(job)} has printed nothing since {moment[:16]}"
                advice = "It is left running; if the database is idle, delete its pod"
                return [stalled("JobStuck", f"{problem}. {advice}")]
            return [watched(progress)]
        return []

    def exit_behind_sidecar(self, job: Object) -> Object | None:
        pods = [] if is_finished(job) else self.pods(job)
        return next(filter(None, (_exit_behind_sidecar(job, pod) for pod in pods)), None)

    def has_done_its_work(self, job: Object) -> bool:
        pods = [] if is_finished(job) else self.pods(job)
        return has_succeeded(job) or any(self._has_exited_well(job, pod) for pod in pods)

    def _has_exited_well(self, job: Object, pod: Object) -> bool:
        ended = _own_exit(job, pod) if self.is_eager else _exit_behind_sidecar(job, pod)
        return (ended or {}).get("exitCode") == 0

    def is_working(self, job: Object) -> bool:
        if is_finished(job) or self.exit_behind_sidecar(job):
            return False
        return any(
            is_at_work(pod) or pod.get("status", {}).get("phase") == "Succeeded" for pod in self.pods(job)
        )

    def report(self, job: Object) -> dict[str, str] | None:
        """The KEY=VALUE lines that a Job's pod left as it succeeded. None if no such pod is to be seen."""
        pods = [
            pod
            for pod in self.pods(job)
            if pod.get("status", {}).get("phase") == "Succeeded" or self._has_exited_well(job, pod)
        ]
        if not pods:
            return None
        said = (
            status.get("state", {}).get("terminated", {}).get("message", "")
            for status in container_statuses(pods[0])
        )
        return dict(line.partition("=")[::2] for message in said for line in message.splitlines())

    def pod_running(self, job: Object, container: str) -> str:
        return next((name_of(pod) for pod, name in self._running(job) if name == container), "")

    def running_logs(self, job: Object) -> Iterator[str]:
        return (self._evidence.log(pod, name) for pod, name in self._running(job))

    def database_user(self, instance: Instance, jobs: list[Object]) -> str:
        """A web or task pod, or one of `jobs`, that has not ended."""
        # NAME is also what another instance's web or task may be called.
        selectors = [
            instance.selector(instance.names.web),
            instance.selector(instance.names.task),
            instance.selector(instance.name) | instance.member_labels,
        ]
        for pods in self.cluster.read([labelled("Pod", selector) for selector in selectors]):
            for pod in pods:
                if not has_ended(pod):
                    return f"pod {name_of(pod)}"
        return next((f"Job {name_of(job)}" for job in jobs if not is_finished(job)), "")

    def pods(self, owner: Object) -> list[Object]:
        """Newest first."""
        return _current(self._all_pods(owner))

    @property
    def _evidence(self) -> Evidence:
        return Evidence(self.cluster, self.namespace)

    def _all_pods(self, owner: Object) -> list[Object]:
        if owner["kind"] != "Job":
            return self.cluster.read([labelled("Pod", owner["spec"]["selector"]["matchLabels"])])[0]
        found = self.cluster.read([labelled("Pod", {"job-name": name_of(owner)})])[0]
        return [pod for pod in found if owned_by(pod, owner)]

    def _running(self, job: Object) -> Iterator[tuple[Object, str]]:
        for pod in self.pods(job):
            for status in container_statuses(pod):
                if "running" in status.get("state", {}):
                    yield pod, status["name"]

    def _troubles(self, owner: Object, all_pods: list[Object], progress: Finding) -> Iterator[Finding]:
        pods = _current(all_pods)
        yield from self.pod_troubles(pods)
        # A Deployment tells of refused pods in its status, and does not wait for one that is leaving.
        if pods or owner["kind"] == "Deployment":
            return
        for leaving in all_pods:
            yield from PodTroubles(self._evidence, leaving).overdue()
        event = self._evidence.last_event(owner, "FailedCreate", "SuccessfulCreate")
        if event and event["reason"] == "FailedCreate":
            yield _refusal(owner, event["message"])
        else:
            yield watched(progress)

    def pod_troubles(self, pods: list[Object]) -> Iterator[Finding]:
        return (finding for pod in pods for finding in PodTroubles(self._evidence, pod).all())

    def _unexplained(self, pods: list[Object]) -> Iterator[Finding]:
        return (finding for pod in pods for finding in PodTroubles(self._evidence, pod).unexplained())

    def _last_words(self, pod: Object) -> Iterator[str]:
        for status in container_statuses(pod):
            ended = status.get("state", {}).get("terminated", {})
            if ended.get("reason") == "OOMKilled":
                yield f"[OutOfMemory] {out_of_memory(pod, status['name'])}"
            elif ended.get("exitCode"):
                yield self._evidence.last_words(pod, status)
