"""Everything that `status` says of one instance. This is also its JSON."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

from awx_operator.cli.health.parts import Parts
from awx_operator.cli.health.run_log import NoRun, last_run
from awx_operator.cli.health.verdict import Verdict, verdict, warnings
from awx_operator.cli.live.api import Api
from awx_operator.cli.live.instances import learn_secrets
from awx_operator.cli.masking import Masker
from awx_operator.plan.cluster import name_of
from awx_operator.spec.base import Object

_FACTS = {
    "AWXBackup": (
        "completionTime",
        "backupClaim",
        "backupDirectory",
        "sizeBytes",
        "verified",
        "s3URL",
        "progress",
    ),
    "AWXRestore": ("completionTime", "progress"),
    "AWXBackupSchedule": ("lastBackup", "lastSuccessTime", "nextScheduleTime"),
}


def report(api: Api, awx: Object, logs: Callable[[], list[str]]) -> Object:
    masker = Masker()
    masker.learn([awx])
    parts = Parts(api, awx, may_quote=learn_secrets(api, masker)).all()
    found, status = verdict(api, awx), awx.get("status", {})
    # Upstream's operator does not look at pods, and one that is down looks at nothing.
    trouble = next((part for part in parts if part.cause and part.kind != "AWXMeshIngress"), None)
    if trouble and found.state != "Stalled" and (trouble.kind != "Job" or found.state != "Ready"):
        reason, _, message = trouble.cause.partition(": ")
        found = Verdict("Stalled", reason, message)
    try:
        run = {"lastRun": asdict(last_run(logs(), awx))}
    except NoRun as why:
        run = {"lastRun": {"unavailable": str(why)}}
    backups = list(_operations(api, "AWXBackup", awx))
    done = [backup for backup in backups if backup["state"] == "Ready"]
    last = max(
        reversed(done), key=lambda backup: backup.get("completionTime") or backup["created"], default=None
    )
    whole = {
        "name": name_of(awx),
        "namespace": api.namespace,
        **asdict(found),
        **{key: status.get(key) for key in ("version", "URL", "adminUser", "adminPasswordSecret")},
        "warnings": warnings(api, awx),
        "objects": [asdict(part) for part in parts],
        **run,
        "lastBackup": last,
        # An older failure has been made good by the last backup.
        "unfinishedBackups": [
            item
            for item in backups
            if item not in done and item["created"] >= (last["created"] if last else "")
        ],
        "unfinishedRestores": [
            item for item in _operations(api, "AWXRestore", awx) if item["state"] != "Ready"
        ],
        "schedules": list(_operations(api, "AWXBackupSchedule", awx)),
    }
    return dict(_masked(whole, masker))


def _operations(api: Api, kind: str, awx: Object) -> Iterator[Object]:
    found = api.select(kind, api_version=awx["apiVersion"])
    for item in sorted(found, key=lambda item: item["metadata"]["creationTimestamp"]):
        spec, status = item.get("spec", {}), item.get("status", {})
        if spec.get("deployment_name") == name_of(awx):
            yield {
                "name": name_of(item),
                "created": item["metadata"]["creationTimestamp"],
                **asdict(verdict(api, item)),
                **{key: spec[key] for key in ("schedule", "suspend") if key in spec},
                **{key: status[key] for key in _FACTS[kind] if key in status},
            }


def _masked(value: Any, masker: Masker, field: str = "") -> Any:
    """Only free text: a weak password must not garble the names and states that scripts read."""
    if isinstance(value, dict):
        return {key: _masked(item, masker, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, masker, field) for item in value]
    return masker.text(value) if field in ("message", "cause", "warnings", "unavailable", "s3URL") else value
