"""Finding the AWX that the user means, and what must be masked when speaking of it."""

from contextlib import suppress

from awx_operator.cli.exits import CommandError
from awx_operator.cli.live.api import Api, Refused
from awx_operator.cli.masking import Masker
from awx_operator.core.objects import Object, name_of


def find_awx(api: Api, name: str | None) -> Object:
    """Without a name, the only one."""
    api.served("AWX")
    if name and (found := api.get("AWX", name)):
        return found
    present = api.select("AWX")
    if not name and len(present) == 1:
        return present[0]
    names = ", ".join(map(name_of, present))
    if restore := _restore_to_come(api, name, present):
        awx, see = restore["spec"]["deployment_name"], f"kubectl -n {api.namespace} describe awxrestore"
        raise CommandError(
            f"there is no AWX {awx} yet: a restore is to make it; see `{see} {name_of(restore)}`"
        )
    if not present:
        raise CommandError(f"there is no AWX in namespace {api.namespace}; choose another with -n")
    if name:
        raise CommandError(f"there is no AWX {name} in namespace {api.namespace}, only {names}")
    raise CommandError(f"namespace {api.namespace} has several instances; name one of {names}")


def _restore_to_come(api: Api, name: str | None, present: list[Object]) -> Object | None:
    """An unfinished restore into the AWX that was not found."""
    with suppress(Refused):
        for restore in api.select("AWXRestore"):
            target = restore.get("spec", {}).get("deployment_name")
            is_meant = target == name if name else target and not present
            if is_meant and not restore.get("status", {}).get("restoreComplete"):
                return restore
    return None


def belonging_to(api: Api, kind: str, awx: Object) -> list[Object]:
    """Oldest first."""
    found = (item for item in api.select(kind) if item.get("spec", {}).get("deployment_name") == name_of(awx))
    return sorted(found, key=lambda item: item["metadata"]["creationTimestamp"])


def learn_secrets(api: Api, masker: Masker, namespace: str | None = None) -> bool:
    """False if they may not be read: then no container's output can be shown safely."""
    try:
        masker.learn(api.select("Secret", namespace=namespace))
    except Refused as error:
        if not error.is_forbidden:
            raise
        return False
    return True
