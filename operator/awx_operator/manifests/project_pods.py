"""The pods between which the operator carries the manual projects.

No one pod could mount both claims wherever each is tied to a node or zone of its own.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from awx_operator.core.objects import Object, manifest, pod_spec, present
from awx_operator.manifests.backup_files import PROJECTS
from awx_operator.manifests.jobs import (
    INPUTS_ANNOTATION,
    PURPOSE_LABEL,
    SCRATCH,
    for_maintenance,
    script_command,
)
from awx_operator.manifests.operation_pods import CHECKING_SCRIPTS, OperationPods, Place, pin, place_variables
from awx_operator.manifests.parts import (
    checksum,
    claim_volume,
    empty_volume,
    mount,
    pull_secrets,
    shortened,
    variables,
)
from awx_operator.manifests.pod_templates import merged
from awx_operator.spec.values import Resources, amount

# In place of OPERATION_LABEL, since these pods run beside the operation's Jobs.
CARRIES_LABEL = "awx.ansible.com/carries-for"
ON_VOLUME, FROM_BACKUP = "projects", "projects-source"
# The first is an init container, and the second runs once that has done its work.
WORKING, WAITING = "prepare", "wait"
_AWX_GROUP = 1000
_ENOUGH = {"cpu": "500m", "memory": "256Mi"}


def _small(resources: Resources) -> Resources:
    """A quota that just fits the Job's pod must have room for this one too."""
    requests, limits = (
        {key: min(size, _ENOUGH.get(key, size), key=amount) for key, size in sizes.items()}
        for sizes in (resources.requests, resources.limits)
    )
    return Resources(requests=requests, limits=limits)


@dataclass(frozen=True)
class ProjectPods:
    parts: OperationPods

    def packing(self, image: str, node: str) -> Object:
        return self._on_volume(["pack-projects.sh", "offer-projects.sh"], image, node)

    def unpacking(self, image: str, node: str, *, may_replace: bool) -> Object:
        mark = self.parts.uid[:8]
        env = variables(
            CLAIM=self.parts.instance.projects_claim,
            STAGE=f"/projects/.restoring-{mark}",
            ASIDE=f".before-restore-{mark}",
            MAY_REPLACE=str(may_replace).lower(),
        )
        return self._on_volume(["receive-projects.sh", "unpack-projects.sh"], image, node, env)

    def offering(self, place: Place) -> Object:
        parts, scripts = self.parts, [*CHECKING_SCRIPTS, "check-projects.sh", "offer-projects.sh"]
        steps = [
            *parts.fetching(place, PROJECTS),
            parts.tool(WORKING, scripts, env=place_variables(place)),
            parts.tool(WAITING, ["linger.sh"]),
        ]
        job = parts.operation_job(FROM_BACKUP, place, steps)
        pod = self._pod(FROM_BACKUP, pod_spec(job), job["metadata"]["annotations"][INPUTS_ANNOTATION])
        # The Job's spec has the rest of the user's template already.
        wished = parts.instance.spec.maintenance_pod_template.get("metadata", {})
        return pod | {"metadata": merged(pod["metadata"], wished)}

    def _on_volume(self, scripts: Sequence[str], image: str, node: str, env: Iterable[Object] = ()) -> Object:
        """As the task container's user, who has the files."""
        parts, instance = self.parts, self.parts.instance
        working, waiting = (
            parts.container(
                name,
                image,
                _small(parts.options.resources),
                command=script_command("bash", files),
                env=list(env),
                mounts=[mount("projects", "/projects"), SCRATCH],
            )
            for name, files in ((WORKING, scripts), (WAITING, ["linger.sh"]))
        )
        spec = parts.job_pod(
            [working],
            waiting,
            [claim_volume("projects", instance.projects_claim), empty_volume(SCRATCH["name"])],
            security={}
            if instance.openshift
            else {"fsGroup": _AWX_GROUP, "fsGroupChangePolicy": "OnRootMismatch"},
            automountServiceAccountToken=False,
            imagePullSecrets=pull_secrets(parts.pull_secret_names),
        )
        pod = for_maintenance(self._pod(ON_VOLUME, spec, checksum(spec)), instance)
        pin(pod["spec"], node)
        return pod

    def _pod(self, purpose: str, spec: Object, inputs: str) -> Object:
        parts = self.parts
        labels = {**parts.labels, **parts.instance.labels, CARRIES_LABEL: parts.uid, PURPOSE_LABEL: purpose}
        notes = present(**parts.own_or_shared("task", "annotations"), **{INPUTS_ANNOTATION: inputs})
        return manifest("Pod", shortened(parts.name, f"-{purpose}-{parts.uid[:5]}"), labels, notes, spec=spec)
