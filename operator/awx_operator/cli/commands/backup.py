"""`awx-operator backup`."""

import argparse

from awx_operator.cli.exits import Exit
from awx_operator.cli.health.tree import backup_facts
from awx_operator.cli.live.api import connect
from awx_operator.cli.live.instances import find_awx
from awx_operator.cli.operations.follow import carry_out, preview
from awx_operator.cli.operations.request import in_its_shard, request
from awx_operator.core.objects import name_of


def run(flags: argparse.Namespace) -> Exit:
    with connect(flags) as api:
        awx = name_of(find_awx(api, flags.awx))
        resource = in_its_shard(api, request("AWXBackup", awx, flags, verify=flags.verify or None))
        if flags.dry_run:
            return preview(api, resource, flags)
        return carry_out(api, resource, flags, lambda status: f"Backed up {awx}: {backup_facts(status)}")
