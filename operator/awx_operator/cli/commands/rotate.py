"""`awx-operator rotate`."""

import argparse

from awx_operator.cli.exits import CommandError, Exit
from awx_operator.cli.live.api import Api, connect
from awx_operator.cli.live.instances import find_awx
from awx_operator.cli.operations import change
from awx_operator.cli.operations.asking import confirmed, show_plan
from awx_operator.controllers.awx.change.key_rotation import KeyRotation
from awx_operator.controllers.awx.passwords import Passwords
from awx_operator.core.findings import Stalled
from awx_operator.core.objects import Object, name_of
from awx_operator.instance.situation import Situation
from awx_operator.manifests.parts import checksum
from awx_operator.spec.annotations import Rotatable
from awx_operator.spec.environment import Environment


def run(flags: argparse.Namespace) -> Exit:
    what, token = Rotatable(flags.what), change.token()
    if flags.secret and what is not Rotatable.SECRET_KEY:
        raise CommandError("--secret is for secret-key; to choose a password, put it in its Secret")
    with connect(flags) as api:
        awx = find_awx(api, flags.awx)
        name, spec = name_of(awx), {"secret_key_secret": flags.secret} if flags.secret else {}
        change.refuse_if_inactive(awx)
        change.state_of(api, awx)
        notes = (awx["metadata"].get("annotations") or {}) | {what.annotation: token}
        asked = awx | {
            "metadata": awx["metadata"] | {"annotations": notes},
            "spec": awx.get("spec", {}) | spec,
        }
        secret = _secret_for(what, asked, api)
        show_plan(
            f"To rotate the {what.replace('-', ' ')} of AWX {name}, the operator will", _steps(what, awx)
        )
        if flags.dry_run:
            return Exit.OK
        warning = f"restarts AWX {name} in namespace {api.namespace} at {api.server}"
        if what is not Rotatable.ADMIN_PASSWORD and not flags.yes and not confirmed(warning, "yes"):
            return Exit.PROBLEM
        change.send(api, awx, {what.annotation: token}, spec)

        def is_done(live: Object, _: object) -> bool:
            now = Situation(live, api, Environment({}))
            is_applied = now.state.initialised and not now.has_new_admin_password
            return now.state.rotated.get(what) == checksum(token) and bool(is_applied)

        return change.follow(api, awx, flags, is_done, f"The new value is in use, and is in Secret {secret}")


def _secret_for(what: Rotatable, asked: Object, api: Api) -> str:
    """Refuses what the operator would pass over."""
    try:
        awx = Situation(asked, api, Environment({}))
        if what is Rotatable.SECRET_KEY:
            name, obstacle = awx.secrets.named_key.name, KeyRotation(awx, api).obstacle
            cure = "put the new key in a Secret under `secret_key`, and give its name with --secret"
        else:
            passwords = Passwords(awx, api)
            name, obstacle, cure = passwords.secret(what), passwords.obstacle(what), "put a new one in it"
            if what is Rotatable.DATABASE_PASSWORD and not awx.inputs.managed_database:
                cure = "change the password on the server, and then in that Secret"
    except Stalled as problem:
        raise CommandError(str(problem)) from None
    if obstacle:
        raise CommandError(f"{obstacle}. To rotate what Secret {name} holds, {cure}")
    return name


def _steps(what: Rotatable, awx: Object) -> list[str]:
    if what is Rotatable.ADMIN_PASSWORD:
        return ["Put a new password in the admin's Secret", "Give it to the admin; no pod restarts"]
    if what is Rotatable.DATABASE_PASSWORD:
        rest = ["Put a new password in the database's Secret", "Restart the database, web and task"]
    else:
        backup = ["Back up, with the old key"] if change.read(awx)[1].backs_up else []
        rest = [
            "Stop web and task",
            *backup,
            "Re-encrypt every stored secret",
            "Start AWX; everyone logs in again",
        ]
    return [change.draining_step(awx), *rest]
