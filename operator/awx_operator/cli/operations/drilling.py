"""What `drill` and `upgrade --rehearse` share."""

from awx_operator.archive.record import is_good, made_at
from awx_operator.cli.exits import CommandError
from awx_operator.cli.live.api import Api
from awx_operator.core.objects import Object, is_terminating, name_of


def newest_good_backup(api: Api, awx: str) -> str:
    good = [
        item
        for item in api.select("AWXBackup")
        if item["spec"].get("deployment_name") == awx and is_good(item) and not is_terminating(item)
    ]
    if not good:
        raise CommandError(
            f"AWX {awx} has no good backup; take one with `awx-operator backup {awx} -n {api.namespace}`"
        )
    return name_of(max(good, key=made_at))


def outcome(status: Object) -> str:
    count = status.get("migrations", 0)
    migrated = (
        f"applied {count} migrations in {status.get('migrationSeconds', 0)} s, "
        if count or status["rehearsal"]
        else ""
    )
    return (
        f"Passed in {status['durationSeconds']} s: {status['source']} loaded with all its "
        f"{status['rows']} rows, and {status['image']} {migrated}answered, "
        f"and decrypted all {status['credentials']} credentials"
    )
