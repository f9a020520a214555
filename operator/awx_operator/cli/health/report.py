"""Everything that `status` says of one instance. This is also its JSON."""

from dataclasses import asdict
from typing import Any

from awx_operator.cli.health.parts import Parts
from awx_operator.cli.health.run_log import NoRun, last_run, operator_logs
from awx_operator.cli.health.verdict import Verdict, hold, verdict, warnings
from awx_operator.cli.live.api import Api, Refused
from awx_operator.cli.live.instances import belonging_to, learn_secrets
from awx_operator.cli.live.operators import Operators, find_operators
from awx_operator.cli.masking import Masker
from awx_operator.core.objects import Object, name_of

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
    "AWXBackupSchedule": (
        "lastBackup",
        "lastSuccessTime",
        "nextScheduleTime",
        "lastProvenBackup",
        "lastProofTime",
    ),
}


def report(api: Api, awx: Object, log: str | None) -> Object:
    """`log` is that of an operator outside the cluster."""
    masker = Masker()
    masker.learn([awx])
    parts = Parts(api, awx, may_quote=learn_secrets(api, masker)).all()
    found, status = verdict(api, awx), awx.get("status", {})
    # Upstream's operator does not look at pods, and one that is down looks at nothing.
    trouble = next((part for part in parts if part.cause and part.kind != "AWXMeshIngress"), None)
    if trouble and found.state != "Stalled" and (trouble.kind != "Job" or found.state != "Ready"):
        reason, _, message = trouble.cause.partition(": ")
        found = Verdict("Stalled", reason, message)
    operators, run = _last_run(api, awx, log)
    related = {kind: belonging_to(api, kind, awx) for kind in _FACTS}
    backups, restores, schedules = ([_operation(api, item) for item in related[kind]] for kind in _FACTS)
    awaited = [item for items in related.values() for item in items if not _is_over(item)]
    left_out = operators.left_out([awx, *awaited])
    done = [backup for backup in backups if backup["state"] == "Ready"]
    last = max(
        reversed(done), key=lambda backup: backup.get("completionTime") or backup["created"], default=None
    )
    whole = {
        "name": name_of(awx),
        "namespace": api.namespace,
        **asdict(found),
        **{
            key: status.get(key)
            for key in ("version", "postgresVersion", "URL", "adminUser", "adminPasswordSecret")
        },
        "held": hold(api, awx),
        "warnings": [*filter(None, [left_out]), *warnings(api, awx)],
        "objects": [asdict(part) for part in parts],
        "lastRun": run,
        "lastBackup": last,
        # An older failure has been made good by the last backup.
        "unfinishedBackups": [
            item
            for item in backups
            if item not in done and item["created"] >= (last["created"] if last else "")
        ],
        "unfinishedRestores": [item for item in restores if item["state"] != "Ready"],
        "schedules": schedules,
    }
    return dict(_masked(whole, masker))


def _last_run(api: Api, awx: Object, log: str | None) -> tuple[Operators, Object]:
    """With the operators that were found on the way."""
    operators = Operators([])
    try:
        if log is not None:
            return operators, asdict(last_run([log], awx))
        operators = find_operators(api)
        return operators, asdict(last_run(operator_logs(operators, awx), awx))
    except NoRun as why:
        return operators, {"unavailable": str(why)}
    except Refused as error:
        return operators, {"unavailable": f"the operator's log cannot be read: {error}"}


def _is_over(operation: Object) -> bool:
    return any(operation.get("status", {}).get(key) for key in ("backupDirectory", "restoreComplete"))


def _operation(api: Api, item: Object) -> Object:
    spec, status = item["spec"], item.get("status", {})
    return {
        "name": name_of(item),
        "created": item["metadata"]["creationTimestamp"],
        **asdict(verdict(api, item)),
        **{key: spec[key] for key in ("schedule", "suspend") if key in spec},
        **{key: status[key] for key in _FACTS[item["kind"]] if key in status},
    }


def _masked(value: Any, masker: Masker, field: str = "") -> Any:
    """Only free text: a weak password must not garble the names and states that scripts read."""
    if isinstance(value, dict):
        return {key: _masked(item, masker, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, masker, field) for item in value]
    return masker.text(value) if field in ("message", "cause", "warnings", "unavailable", "s3URL") else value
