"""AWX fields: how the instance is reached."""

import ipaddress
from typing import Annotated, Literal

from pydantic import AfterValidator

from awx_operator.spec.base import AnyCase, Model, Port, Stored
from awx_operator.spec.embedded_yaml import YamlMap
from awx_operator.spec.gateway import Gateway
from awx_operator.spec.url_paths import ApiPrefix, IngressPath
from awx_operator.spec.values import ObjectName, SecretName, matching

PublicUrl = Annotated[str, matching(r"https?://\S+", "an http or https URL")]


def _network(text: str) -> str:
    try:
        return str(ipaddress.ip_network(text.strip()))
    except ValueError:
        raise ValueError("must be a network's first address and its prefix, such as 192.0.2.0/24") from None


class IngressHost(Model):
    hostname: str = ""
    """The host that the rule serves."""
    tls_secret: SecretName = ""
    """The Secret with that host's certificate."""


class Network(Gateway):
    """Network"""

    service_type: Annotated[Literal["LoadBalancer", "ClusterIP", "NodePort"], AnyCase()] = "ClusterIP"
    """The type of Service `NAME-service`."""
    service_labels: YamlMap = {}
    """More labels for the Service."""
    service_annotations: YamlMap = {}
    """Annotations of the Service."""
    nodeport_port: Port = 0
    """The node port of a NodePort Service; 0 lets the cluster choose."""
    loadbalancer_protocol: Stored[Literal["http", "https"]] = "http"
    """The name of a load balancer's port. TLS is the load balancer's business."""
    loadbalancer_port: Stored[Port] = 80
    """The number of a load balancer's port."""
    loadbalancer_class: Stored[str] = ""
    """The load balancer's class."""
    loadbalancer_ip: Stored[str] = ""
    """The address to ask of the load balancer."""
    loadbalancer_source_ranges: list[Annotated[str, AfterValidator(_network)]] = []
    """The only networks that may reach the load balancer."""
    ingress_type: Annotated[Literal["none", "Ingress", "Route", "HTTPRoute"], AnyCase()] = "none"
    """What to put in front of the Service."""
    ingress_api_version: str = "networking.k8s.io/v1"
    """The API version of the Ingress."""
    ingress_class_name: str = ""
    """The class of the Ingress."""
    ingress_annotations: YamlMap = {}
    """Annotations of the Ingress."""
    ingress_path: IngressPath = "/"
    """The URL prefix under which AWX is served."""
    ingress_path_type: str = "Prefix"
    """How the Ingress matches that path."""
    ingress_hosts: list[IngressHost] = []
    """One rule of the Ingress, or one host name of the HTTPRoute, for each item."""
    hostname: str = ""
    """Deprecated: the only host, when `ingress_hosts` is empty."""
    ingress_tls_secret: SecretName = ""
    """Deprecated: the Secret with the certificate of `hostname`."""
    ingress_controller: str = ""
    """`contour` adds the websocket route that Contour needs."""
    route_api_version: str = "route.openshift.io/v1"
    """The API version of the Route."""
    route_annotations: YamlMap = {}
    """Annotations of the Route."""
    route_host: str = ""
    """The Route's host. Default: the router's choice."""
    route_tls_secret: ObjectName = ""
    """Holds the Route's `tls.crt`, `tls.key` and optionally `ca.crt`."""
    route_tls_termination_mechanism: Stored[Annotated[Literal["Edge", "Passthrough"], AnyCase()]] = "Edge"
    """Whether the router or the web pod ends TLS."""
    api_urlpattern_prefix: ApiPrefix = ""
    """Also serve the API under `/api/PREFIX/`."""
    public_base_url: PublicUrl = ""
    """Replace the user interface by a page that forwards to this URL."""
    ipv6_disabled: Stored[bool] = False
    """Keep nginx off IPv6, for nodes that lack it."""

    @property
    def url_prefix(self) -> str:
        """`ingress_path` as nginx, uwsgi and Django need it: empty, or like `/awx`."""
        return "".join(f"/{segment}" for segment in self.ingress_path.rstrip("*").split("/") if segment)

    @property
    def hosts(self) -> list[IngressHost]:
        return self.ingress_hosts or [IngressHost(hostname=self.hostname, tls_secret=self.ingress_tls_secret)]

    @property
    def passthrough_route(self) -> bool:
        return self.ingress_type == "Route" and self.route_tls_termination_mechanism == "Passthrough"
