"""NetworkPolicies. They add up, so a user's own can allow more."""

from collections.abc import Sequence

from awx_operator.core.objects import Object, manifest, present
from awx_operator.manifests.inputs import Inputs
from awx_operator.manifests.instance import LABEL, Instance
from awx_operator.manifests.jobs import PURPOSE_LABEL
from awx_operator.manifests.postgres import server_port
from awx_operator.manifests.receptor import MESH_PORT
from awx_operator.manifests.settings import HTTP_PORT, HTTPS_PORT

# The Jobs that talk to nothing but the database. A backup's may go to a bucket.
_DATABASE_WORK = [
    *("check-database", "configure", "deregister", "finish-restore", "initialise"),
    *("migration", "reencrypt", "register", "undo-restore", "upgrade"),
]
# OpenShift's name servers listen on the second.
_NAME_SERVICE = [{"protocol": protocol, "port": port} for port in (53, 5353) for protocol in ("UDP", "TCP")]


def of_instance(instance: Instance, inputs: Inputs) -> list[Object]:
    """What allows comes first, so that no connection is refused in between."""
    names, members = instance.names, {"matchLabels": instance.member_labels}
    web_ports = [HTTP_PORT, HTTPS_PORT] if instance.spec.web_ends_tls else [HTTP_PORT]
    wanted = {"web": _policy({"matchLabels": instance.selector(names.web)}, [{"ports": _tcp(*web_ports)}])}
    # Of any version, since two servers run while the data is moved, and one stays when AWX leaves it.
    servers = {"matchLabels": instance.member_labels | {f"{LABEL}component": "database"}}
    ports = _tcp(5432, server_port(instance, inputs))
    wanted["database"] = _policy(servers, [{"from": [{"podSelector": members}], "ports": ports}], [])
    # Where another host, such as a pooler, leads is not known.
    if inputs.managed_database and names.major_at(inputs.database_service):
        purposes = {"key": PURPOSE_LABEL, "operator": "In", "values": _DATABASE_WORK}
        outbound = [{"ports": _NAME_SERVICE}, {"ports": ports}]
        wanted["jobs"] = _policy(members | {"matchExpressions": [purposes]}, [], outbound)
    wanted["default"] = _policy(members, [])
    return [
        manifest("NetworkPolicy", f"{instance.name}-{suffix}", instance.labels, spec=body)
        for suffix, body in wanted.items()
    ]


def of_hop(name: str, selector: dict[str, str]) -> Object:
    """Every peer dials the hop, which dials none."""
    return manifest(
        "NetworkPolicy", name, spec=_policy({"matchLabels": selector}, [{"ports": _tcp(MESH_PORT)}], [])
    )


def _policy(pods: Object, ingress: Sequence[Object], egress: Sequence[Object] | None = None) -> Object:
    directions = ["Ingress"] if egress is None else ["Ingress", "Egress"]
    return present(podSelector=pods, policyTypes=directions, ingress=ingress, egress=egress)


def _tcp(*ports: int) -> list[Object]:
    return [{"protocol": "TCP", "port": port} for port in dict.fromkeys(ports)]
