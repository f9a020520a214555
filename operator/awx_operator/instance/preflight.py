"""Reasons to change nothing, beyond the spec's own shape and the Secrets."""

import re

from awx_operator.core.findings import InvalidSpec, Stalled
from awx_operator.instance.ownership import conflict
from awx_operator.instance.situation import Situation
from awx_operator.manifests.instance import image_tag, release
from awx_operator.manifests.settings import hold_settings

_SETTING = re.compile(r"^[A-Z_]+", re.MULTILINE)


def check(awx: Situation) -> None:
    """Raises Stalled."""
    _check_names(awx)
    if awx.spec.ingress_type == "Route" and not awx.instance.openshift:
        raise InvalidSpec("ingress_type", "this cluster does not serve Routes; use Ingress or none")
    _check_selectors(awx)
    _check_hold(awx)
    # Restoring an older backup is how to go back, and an upgrade that is taken back midway does so itself.
    if not awx.is_held and not (awx.stored and awx.stored.change.backup):
        _check_downgrade(awx)


def _check_names(awx: Situation) -> None:
    """Of the objects that every decision rests on. The installer checks the others as it plans them."""
    names = awx.instance.names
    keys = [("Deployment", names.web), ("Deployment", names.task), ("ConfigMap", names.state)]
    if others := [" ".join(key) for key in keys if awx.live(*key) and not awx.own(*key)]:
        raise conflict(", ".join(others), awx.instance.name)


def _check_selectors(awx: Situation) -> None:
    instance = awx.instance
    for name in (instance.names.web, instance.names.task):
        live = awx.live("Deployment", name)
        if live and live["spec"]["selector"].get("matchLabels") != instance.selector(name):
            raise Stalled(
                "Conflict",
                f"Deployment {name} has another selector, which cannot change; if deployment_type was "
                "changed, change it back, and otherwise delete that Deployment",
            )


def _check_hold(awx: Situation) -> None:
    """AWX reads the user's settings files after the one that has the hold."""
    names = set(_SETTING.findall(hold_settings(awx.instance)))
    for file, text in awx.inputs.settings_files.items() if names else ():
        for name in names & {
            found.decode() for found in re.findall(rb"^\s*([A-Z_]+)\s*=", text, re.MULTILINE)
        }:
            problem = f"{file} sets {name}, which would undo the hold; move that line to extra_settings"
            raise InvalidSpec("extra_settings_files", problem)


def _check_downgrade(awx: Situation) -> None:
    """The migration Job checks the schema itself; this refuses earlier, where the tag tells."""
    image = awx.instance.images.awx
    wanted, recorded = release(image_tag(image)), release(awx.state.version)
    if image != awx.state.migrated and wanted and recorded and wanted < recorded:
        raise InvalidSpec(
            "image_version",
            f"{image} is older than AWX {awx.state.version}, which migrated the database, and a "
            f"downgrade is refused; use {awx.state.version} or later, or restore an older backup",
        )
