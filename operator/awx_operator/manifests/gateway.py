"""Routes of Gateway API."""

from awx_operator.core.objects import Object, manifest, present
from awx_operator.manifests import network
from awx_operator.manifests.instance import Instance
from awx_operator.manifests.receptor import MESH_PORT
from awx_operator.spec.gateway import Gateway
from awx_operator.spec.mesh_ingress import MeshIngressSpec

# Newest first. Before Gateway API 1.5, only its experimental channel has the kind.
TLS_ROUTE_VERSIONS = tuple(
    f"gateway.networking.k8s.io/{version}" for version in ("v1", "v1alpha3", "v1alpha2")
)


def http_route(instance: Instance) -> Object:
    """Websockets are below the prefix too, and the Service's appProtocol lets them through."""
    spec, port = instance.spec, network.service(instance)["spec"]["ports"][0]["port"]
    rule = {
        "matches": [{"path": {"type": "PathPrefix", "value": spec.url_prefix or "/"}}],
        "backendRefs": [{"name": instance.names.service, "port": port}],
    }
    body = _route(spec, [host.hostname for host in spec.hosts], rule)
    return manifest("HTTPRoute", instance.name, instance.labels, spec.gateway_annotations, spec=body)


def tls_route(name: str, spec: MeshIngressSpec, api_version: str) -> Object:
    body = _route(spec, [spec.external_hostname], {"backendRefs": [{"name": name, "port": MESH_PORT}]})
    return manifest("TLSRoute", name, None, spec.gateway_annotations, api_version=api_version, spec=body)


def _route(spec: Gateway, hosts: list[str], rule: Object) -> Object:
    return present(
        parentRefs=[present(**dict(parent)) for parent in spec.gateway_parent_refs],
        hostnames=[host.lower() for host in hosts if host],
        rules=[rule],
    )
