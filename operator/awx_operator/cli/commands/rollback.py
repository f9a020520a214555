"""`awx-operator rollback`."""

import argparse

from awx_operator.archive.record import is_good, made_at
from awx_operator.archive.safety import BEFORE_LABEL, Occasion
from awx_operator.cli import output
from awx_operator.cli.exits import CommandError, Exit
from awx_operator.cli.live.api import Api, connect
from awx_operator.cli.live.instances import belonging_to, find_awx
from awx_operator.cli.operations import change
from awx_operator.cli.operations.asking import confirmed, show_plan
from awx_operator.cli.operations.follow import carry_out
from awx_operator.cli.operations.request import dated_name, in_its_shard
from awx_operator.core.objects import Object, label, manifest, name_of, timestamp
from awx_operator.spec.backup import restore_options


def run(flags: argparse.Namespace) -> Exit:
    with connect(flags) as api:
        awx = find_awx(api, flags.awx)
        name, backup = name_of(awx), _backup(api, awx, flags.from_backup)
        state = change.state_of(api, awx)
        if state.setback and not flags.from_backup:
            raise CommandError(
                f"AWX {name} runs {state.setback.image} already, since its last upgrade failed"
            )
        made, before = timestamp(made_at(backup)), state.restored
        steps = [
            change.draining_step(awx),
            "Stop web and task",
            "Back up the data as it is now",
            f"Restore the data, the Secrets and the spec of {made}, with the image of that time",
            "Start AWX",
        ]
        show_plan(f"To roll AWX {name} back to AWXBackup {name_of(backup)}, the operator will", steps)
        output.remark(
            "If the AWX's spec is kept in git, put the old image back there too, or it is upgraded again"
        )
        if flags.dry_run:
            return Exit.OK
        warning = f"undoes all that AWX {name} in namespace {api.namespace} has done since {output.ago(made)}"
        if not flags.yes and not confirmed(warning, name):
            return Exit.PROBLEM
        spec = restore_options(backup["spec"]) | {"deployment_name": name, "backup_name": name_of(backup)}
        resource = in_its_shard(api, manifest("AWXRestore", dated_name(name, "restore"), spec=spec))
        outcome = carry_out(api, resource, flags, lambda _: "The data is back")
        if outcome is not Exit.OK or flags.no_wait:
            return outcome
        return change.follow(
            api,
            awx,
            flags,
            lambda _, now: now.restored != before and bool(now.settled),
            f"AWX {name} is back",
        )


def _backup(api: Api, awx: Object, name: str | None) -> Object:
    good = [
        item
        for item in belonging_to(api, "AWXBackup", awx)
        if is_good(item)
        and (name_of(item) == name if name else label(item, BEFORE_LABEL) == Occasion.UPGRADE)
    ]
    if not good:
        which = f"named {name}" if name else "from before an upgrade; name another with --from-backup"
        raise CommandError(f"AWX {name_of(awx)} has no good AWXBackup {which}")
    return max(good, key=made_at)
