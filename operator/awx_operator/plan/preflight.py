"""Reasons to change nothing, beyond the spec's own shape and the Secrets."""

from collections.abc import Iterator

from awx_operator.findings import Finding, InvalidSpec, Stalled, warning
from awx_operator.manifests.instance import LABEL, image_tag, release
from awx_operator.plan.cluster import name_of
from awx_operator.plan.situation import Situation
from awx_operator.plan.survey import OLDER_POSTGRES
from awx_operator.spec.base import Object

_MANAGED_BY = f"{LABEL}managed-by"


def check(awx: Situation) -> None:
    """Raises Stalled."""
    if awx.spec.ingress_type == "Route" and not awx.instance.openshift:
        raise InvalidSpec("ingress_type", "this cluster does not serve Routes; use Ingress or none")
    _check_selectors(awx)
    _check_older_postgres(awx)
    _check_downgrade(awx)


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


def warnings(awx: Situation) -> Iterator[Finding]:
    for prefix in OLDER_POSTGRES if awx.inputs.managed_database else ():
        server = awx.live(*awx.older_database(prefix)[0])
        if server and _is_operators(awx, server):
            problem = f"StatefulSet {name_of(server)} is an older PostgreSQL that AWX no longer uses"
            yield warning("OlderDatabaseLeft", f"{problem}; check that its data was moved, then delete it")


def _is_operators(awx: Situation, server: Object) -> bool:
    return bool(
        server["metadata"].get("labels", {}).get(_MANAGED_BY) == awx.instance.member_labels[_MANAGED_BY]
    )


def _check_older_postgres(awx: Situation) -> None:
    for prefix in OLDER_POSTGRES if awx.inputs.managed_database else ():
        server, claim = (awx.live(*key) for key in awx.older_database(prefix))
        if server and awx.database and awx.status.image:
            still_serves = server["spec"]["replicas"] and _is_operators(awx, server)
            server = server if still_serves else None
        # A finished upgrade removes the old server and leaves its claim.
        unfinished = server if not awx.status.upgradedPostgresVersion else None
        if evidence := unfinished or (None if awx.database or awx.database_claim else claim):
            raise Stalled(
                "DatabaseUpgradeNeeded",
                f"{evidence['kind']} {name_of(evidence)} belongs to a PostgreSQL older than 15, which this "
                "operator does not upgrade; start that server, and let awx-operator 2.19.1 do it first",
            )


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
