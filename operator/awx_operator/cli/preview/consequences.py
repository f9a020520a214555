"""What a rehearsed change means for an AWX's users and jobs."""

from collections.abc import Sequence

from awx_operator.cli.preview.differences import restarts
from awx_operator.cli.preview.stage import Effect
from awx_operator.core.objects import Object, pod_spec
from awx_operator.workflow.job_series import purpose_of

WORDS = {
    "drain": "wait for running jobs, while new ones stay pending",
    "stop": "stop AWX",
    "back-up": "back up",
    "copy": "copy the data to a newer PostgreSQL",
    "migrate": "migrate the database",
    "reencrypt": "re-encrypt the stored secrets",
}


def consequences(effects: Sequence[Effect]) -> list[str]:
    """Keys of WORDS, in their order."""
    made = [effect.after for effect in effects if effect.after and not effect.before]
    running = [
        effect
        for effect in effects
        if effect.before and _carries_jobs(effect.before) and effect.before["spec"].get("replicas", 1)
    ]
    jobs = {purpose_of(item) for item in made if item["kind"] == "Job"}
    happens = {
        "drain": any(restarts(effect) or _shrinks(effect) for effect in running),
        "stop": any(effect.stopped for effect in running),
        "back-up": any(item["kind"] == "AWXBackup" for item in made),
        "copy": "upgrade" in jobs,
        "migrate": "migration" in jobs,
        "reencrypt": "reencrypt" in jobs,
    }
    return [key for key in WORDS if happens[key]]


def _carries_jobs(item: Object) -> bool:
    if item["kind"] != "Deployment":
        return bool(item["kind"] == "StatefulSet")
    return any(container["name"].endswith("-task") for container in pod_spec(item)["containers"])


def _shrinks(effect: Effect) -> bool:
    before, after = (item["spec"].get("replicas", 1) if item else 0 for item in (effect.before, effect.after))
    return bool(after < before)
