"""Which AWX has a database: the first whose state ConfigMap is labelled with its place."""

import re

from awx_operator.core.cluster import Cluster, labelled
from awx_operator.core.objects import Object, annotation, is_terminating
from awx_operator.instance.state import PLACE_LABEL
from awx_operator.manifests.inputs import Secret
from awx_operator.manifests.parts import checksum

# Tells instances apart that have one address and different data: in schemas, or behind a pooler.
TENANT_ANNOTATION = "awx.ansible.com/database-tenant"
_SERVICE_SUFFIX = re.compile(r"\.svc(\.cluster\.local)?$")
_QUALIFIER = re.compile(r"[.:]")


def place_of(connection: Secret, awx: Object) -> str:
    """The same for each way to write a Service's name."""
    host = _SERVICE_SUFFIX.sub("", connection.word("host").lower().rstrip("."))
    is_local = host.startswith("127.") or host == "::1" or not _QUALIFIER.search(host)
    return checksum(
        f"{host}.{awx['metadata']['namespace']}" if is_local else host,
        connection.word("port", "5432"),
        connection.text("database"),
        annotation(awx, TENANT_ANNOTATION),
    )


def other_user(cluster: Cluster, place: str, namespace: str, name: str) -> str:
    """NAMESPACE/NAME of the AWX that had the database first, unless it is this one."""
    found = cluster.read([labelled("ConfigMap", {PLACE_LABEL: place}) | {"namespace": "*"}])[0]
    # One that came back without its owner has no claim until its AWX has been let in.
    users = sorted(
        (record["metadata"]["creationTimestamp"], f"{record['metadata']['namespace']}/{owner['name']}")
        for record in found
        for owner in record["metadata"].get("ownerReferences", [])
        if owner["kind"] == "AWX" and not is_terminating(record)
    )
    return users[0][1] if users and users[0][1] != f"{namespace}/{name}" else ""
