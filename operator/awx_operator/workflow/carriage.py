"""How the manual projects get from one pod to another: by exec, in pieces, so no network rule matters."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

from awx_operator.core.changes import Change, create, remove
from awx_operator.core.cluster import ClusterForWork, labelled, read_one
from awx_operator.core.findings import Finding, waiting, warning
from awx_operator.core.objects import Object, annotation, has_ended, is_terminating, name_of
from awx_operator.diagnosis.evidence import container_statuses, last_exit, since
from awx_operator.diagnosis.workloads import Diagnosis
from awx_operator.manifests.instance import Instance
from awx_operator.manifests.jobs import INPUTS_ANNOTATION, PURPOSE_LABEL
from awx_operator.manifests.operation_jobs import PIECE_BYTES
from awx_operator.manifests.project_pods import CARRIES_LABEL, ON_VOLUME, WAITING
from awx_operator.workflow.job_series import RETRY_SECONDS

_REASON = "CarryingProjects"
_SECONDS_IN_ONE_RUN = 10
_READ = 'dd if=/scratch/projects.tar.gz bs=1M iflag=skip_bytes,count_bytes skip="$1" count="$2" status=none'
_ASK = (
    'mkdir -p /scratch/inbox && cd /scratch/inbox && if [ -e "$1.whole" ]; then echo whole; '
    'else touch "$1.part" && stat -c %s "$1.part"; fi'
)
# Each piece says where it belongs, so one that comes twice does no harm.
_WRITE = (
    'head -c "$3" | dd of="/scratch/inbox/$1.part" bs=1M oflag=seek_bytes seek="$2" conv=notrunc status=none'
)
_CLOSE = 'cd /scratch/inbox && printf %s "$2" >complaint && mv "$1.part" "$1.whole"'


def carriers(cluster: ClusterForWork, uid: str) -> list[Object]:
    return cluster.read([labelled("Pod", {CARRIES_LABEL: uid})])[0]


def projects_node(instance: Instance, cluster: ClusterForWork) -> str:
    users = [*map(instance.selector, (instance.names.task, instance.names.web)), {PURPOSE_LABEL: ON_VOLUME}]
    return node_with(read_one(cluster, "PersistentVolumeClaim", instance.projects_claim), users, cluster)


def node_with(claim: Object | None, selectors: Iterable[Mapping[str, str]], cluster: ClusterForWork) -> str:
    """The one node that can mount it, if such a pod uses it and only one can."""
    if not claim or "ReadWriteMany" in claim["spec"].get("accessModes", []):
        return ""
    users = (
        pod["spec"].get("nodeName", "")
        for pods in cluster.read([labelled("Pod", selector) for selector in selectors])
        for pod in pods
        for volume in pod["spec"].get("volumes", [])
        if volume.get("persistentVolumeClaim", {}).get("claimName") == name_of(claim) and not has_ended(pod)
    )
    return next(filter(None, users), "")


@dataclass(frozen=True)
class Carrier:
    """A pod that is made again when it fails, or when what it was made from has changed."""

    wanted: Object
    diagnosis: Diagnosis

    @cached_property
    def live(self) -> Object | None:
        labels = {key: self.wanted["metadata"]["labels"][key] for key in (CARRIES_LABEL, PURPOSE_LABEL)}
        return next(iter(self.diagnosis.cluster.read([labelled("Pod", labels)])[0]), None)

    def running(self, container: str) -> str:
        """The pod's name, if that container runs."""
        live = self.live if self.live and not is_terminating(self.live) and not self._is_outdated else {}
        states = {item["name"]: item.get("state", {}) for item in container_statuses(live)}
        return name_of(live) if "running" in states.get(container, {}) else ""

    def changes(self) -> list[Change]:
        if not self.live:
            return [create(self.wanted)]
        ends = (last_exit(item).get("finishedAt") for item in container_statuses(self.live))
        has_been_seen = all(since(end) > timedelta(seconds=RETRY_SECONDS) for end in ends if end)
        is_over = self._is_outdated or (has_ended(self.live) and has_been_seen)
        return self.leaving() if is_over else []

    def leaving(self) -> list[Change]:
        return [remove(self.live)] if self.live and not is_terminating(self.live) else []

    def findings(self, activity: str) -> list[Finding]:
        progress = waiting(_REASON, f"Pod {name_of(self.wanted)} is {activity}")
        troubles = self.diagnosis.lone_pod(self.live) if self.live and not self._is_outdated else []
        return [*(replace(item, at_most=RETRY_SECONDS) for item in troubles), progress]

    @property
    def _is_outdated(self) -> bool:
        """Also one that waits for a node which the volume has left."""
        assert self.live
        place = [pod["spec"].get("affinity") for pod in (self.live, self.wanted)]
        is_misplaced = not self.live["spec"].get("nodeName") and place[0] != place[1]
        return is_misplaced or annotation(self.live, INPUTS_ANNOTATION) != annotation(
            self.wanted, INPUTS_ANNOTATION
        )


def carry(cluster: ClusterForWork, source: str, target: str, container: str) -> list[Finding]:
    """Goes on where the last run stopped. It gives a wait until all is there."""

    def there(script: str, *words: object, given: bytes = b"") -> bytes:
        return cluster.exec_output(target, container, ["sh", "-c", script, "sh", *map(str, words)], given)

    offer = cluster.try_exec(source, WAITING, ["cat", "/scratch/offered"])
    digest, size, complaint = (offer or b"- 0 ").decode(errors="replace").split(" ", 2)
    answer = offer and cluster.try_exec(target, container, ["sh", "-c", _ASK, "sh", digest])
    if not answer:  # One of the two has just ended.
        return [replace(waiting(_REASON, "About to carry the manual projects"), at_most=2)]
    if answer.strip() == b"whole":
        return []
    sent, began = int(answer), time.monotonic()
    while sent < int(size):
        if time.monotonic() - began > _SECONDS_IN_ONE_RUN:
            amount = f"{sent // 10**6} of {int(size) // 10**6} MB"
            return [replace(waiting(_REASON, f"Carrying the manual projects: {amount}"), at_most=0.1)]
        piece = cluster.exec_output(source, WAITING, ["sh", "-c", _READ, "sh", str(sent), str(PIECE_BYTES)])
        there(_WRITE, digest, sent, len(piece), given=piece)
        sent += len(piece)
    there(_CLOSE, digest, complaint.strip())
    left_out = f"Files that AWX's user cannot read are not in the backup, such as: {complaint.strip()}"
    return [warning("ProjectsUnreadable", left_out)] if complaint.strip() else []
