"""`awx-operator upgrade`."""

import argparse

from awx_operator.cli import output
from awx_operator.cli.exits import CommandError, Exit
from awx_operator.cli.live.api import Api, connect
from awx_operator.cli.live.instances import find_awx
from awx_operator.cli.operations import change
from awx_operator.cli.operations.asking import confirmed, show_plan
from awx_operator.cli.operations.drilling import newest_good_backup, outcome
from awx_operator.cli.operations.follow import carry_out, preview
from awx_operator.cli.operations.request import dated_name, in_its_shard
from awx_operator.core.objects import Object, manifest, name_of
from awx_operator.manifests.instance import image_fields, release
from awx_operator.manifests.names import Names
from awx_operator.spec.annotations import RETRY


def run(flags: argparse.Namespace) -> Exit:
    if flags.from_backup and not flags.rehearse:
        raise CommandError("--from-backup is only for --rehearse")
    with connect(flags) as api:
        awx = find_awx(api, flags.awx)
        name, state = name_of(awx), change.state_of(api, awx)
        if not flags.rehearse:
            change.refuse_if_inactive(awx)
        running = state.change.image or state.migrated
        repository = flags.image or (awx.get("spec") or {}).get("image") or image_fields(running)["image"]
        fields = {"image": repository, "image_version": flags.to}
        wanted, image = awx | {"spec": (awx.get("spec") or {}) | fields}, f"{repository}:{flags.to}"
        change.read(wanted)
        if flags.rehearse:
            return _rehearse(api, name, fields, flags)
        if not running:
            raise CommandError(f"AWX {name} has not finished its install, restore or last migration")
        if image == running and not state.change.phase and not state.setback:
            print(f"AWX {name} runs {image} already")
            return Exit.OK
        if (release(flags.to) or (99,)) < (release(state.version) or ()):
            raise CommandError(
                f"{flags.to} is older than {state.version}; to go back, use `awx-operator rollback`"
            )
        show_plan(f"To upgrade AWX {name} from {running} to {image}, the operator will", _steps(wanted))
        if not (awx.get("spec") or {}).get("image"):
            output.remark("The spec will name this image, so later operators leave the AWX on it")
        if flags.dry_run:
            return Exit.OK
        if not flags.yes and not confirmed(
            f"stops AWX {name} in namespace {api.namespace} at {api.server}", "yes"
        ):
            return Exit.PROBLEM
        change.send(api, awx, {RETRY: change.token()} if state.setback else {}, fields)
        return change.follow(
            api, awx, flags, lambda _, now: now.migrated == image, f"AWX {name} runs {image}"
        )


def _rehearse(api: Api, awx: str, image: Object, flags: argparse.Namespace) -> Exit:
    backup = flags.from_backup or newest_good_backup(api, awx)
    spec = {"deployment_name": awx, "backup_name": backup, **image}
    drill = in_its_shard(api, manifest("AWXDrill", dated_name(awx, "rehearsal"), spec=spec))
    return preview(api, drill, flags) if flags.dry_run else carry_out(api, drill, flags, outcome)


def _steps(awx: Object) -> list[str]:
    spec, asked = change.read(awx)
    claim = spec.upgrade_backup_options.backup_pvc or Names(name_of(awx)).backup_claim
    if asked.backs_up:
        rest = [
            f"Back up to claim {claim}",
            "Migrate the database",
            "Start the new version and check it; if that or the migration fails, restore the backup",
        ]
    else:
        rest = [
            "Migrate the database WITHOUT a backup, so a failure is not rolled back",
            "Start the new version",
        ]
    return [
        "Check the image, while AWX serves",
        change.draining_step(awx),
        "Stop web and task",
        *rest,
        "Let users in, and start the jobs that were held",
    ]
