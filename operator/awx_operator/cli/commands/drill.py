"""`awx-operator drill`."""

import argparse

from awx_operator.cli.exits import CommandError, Exit
from awx_operator.cli.live.api import connect
from awx_operator.cli.live.instances import find_awx
from awx_operator.cli.operations.drilling import newest_good_backup, outcome
from awx_operator.cli.operations.follow import carry_out, preview
from awx_operator.cli.operations.request import in_its_shard, request
from awx_operator.core.objects import name_of


def run(flags: argparse.Namespace) -> Exit:
    if flags.directory and not (flags.claim or flags.s3):
        raise CommandError("--directory needs --claim or --s3, to say where it is")
    with connect(flags) as api:
        awx = flags.awx or name_of(find_awx(api, None))
        backup = None if flags.directory else flags.from_backup or newest_good_backup(api, awx)
        resource = in_its_shard(
            api, request("AWXDrill", awx, flags, backup_name=backup, backup_dir=flags.directory)
        )
        return preview(api, resource, flags) if flags.dry_run else carry_out(api, resource, flags, outcome)
