"""`awx-operator restore`."""

import argparse

from awx_operator.cli.exits import CommandError, Exit
from awx_operator.cli.live.api import Api, connect
from awx_operator.cli.operations.asking import confirmed
from awx_operator.cli.operations.follow import carry_out, preview
from awx_operator.cli.operations.request import in_its_shard, request
from awx_operator.core.objects import Object, name_of
from awx_operator.manifests.names import Names


def run(flags: argparse.Namespace) -> Exit:
    if flags.directory and not (flags.claim or flags.s3):
        raise CommandError("--directory needs --claim or --s3, to say where it is")
    resource = request(
        "AWXRestore", flags.awx, flags, backup_name=flags.from_backup, backup_dir=flags.directory
    )
    with connect(flags) as api:
        api.served("AWXRestore")
        backup = _finished_backup(api, flags.from_backup) if flags.from_backup else None
        resource = in_its_shard(api, resource, backup)
        if flags.dry_run:
            return preview(api, resource, flags)
        victim = "" if flags.yes else _what_is_overwritten(api, flags.awx)
        if victim and not confirmed(
            f"overwrites {victim} in namespace {api.namespace} at {api.server}", flags.awx
        ):
            return Exit.PROBLEM
        follow = f"awx-operator status {flags.awx} -n {api.namespace} --watch"
        return carry_out(api, resource, flags, lambda _: f"Restored {flags.awx}; `{follow}` shows it start")


def _finished_backup(api: Api, name: str) -> Object:
    backups = {name_of(item): item for item in api.select("AWXBackup")}
    finished = [item for item in backups.values() if item.get("status", {}).get("backupDirectory")]
    if name not in backups:
        newest = sorted(finished, key=lambda item: item["metadata"]["creationTimestamp"], reverse=True)[:5]
        hint = f"; the newest are {', '.join(map(name_of, newest))}" if newest else ""
        raise CommandError(f"there is no AWXBackup {name} in namespace {api.namespace}{hint}")
    if backups[name] not in finished:
        raise CommandError(f"AWXBackup {name} has not finished, so there is nothing to restore yet")
    return backups[name]


def _what_is_overwritten(api: Api, awx: str) -> str:
    if api.get("AWX", awx):
        return f"the database and Secrets of AWX {awx}"
    # A deleted AWX leaves its volume.
    claims = (names.database_claim for names in reversed(Names(awx).by_postgres_major.values()))
    return next(
        (f"the database on claim {name}" for name in claims if api.get("PersistentVolumeClaim", name)), ""
    )
