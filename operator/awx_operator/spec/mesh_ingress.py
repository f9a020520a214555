"""The AWXMeshIngress resource."""

import ipaddress
from typing import Annotated, Literal

from pydantic import AfterValidator

from awx_operator.spec.base import AnyCase
from awx_operator.spec.embedded_yaml import YamlMap
from awx_operator.spec.gateway import Gateway
from awx_operator.spec.general import PullSecrets
from awx_operator.spec.pods import Placement
from awx_operator.spec.values import DNS_NAME, ObjectName, matching

EntryType = Annotated[Literal["none", "Ingress", "IngressRouteTCP", "Route", "TLSRoute"], AnyCase()]


class MeshIngressSpec(Gateway, Placement, PullSecrets):
    """A receptor hop node inside the cluster, which execution nodes outside it dial."""

    deployment_name: ObjectName
    """The AWX, in the same namespace."""
    ingress_type: EntryType | None = None
    """What lets outside nodes in. Default: `Route` on OpenShift, else `none`."""
    external_hostname: Annotated[str, matching(f"(?i){DNS_NAME}", "a host name")] = ""
    """The name that outside nodes dial. Default: the Route's host."""
    external_ipaddress: Annotated[str, AfterValidator(lambda text: str(ipaddress.ip_address(text)))] = ""
    """An address to add to the node's certificate."""
    ingress_api_version: str = ""
    """The API version of the Ingress or IngressRouteTCP. Default: the one that the cluster serves."""
    ingress_annotations: YamlMap = {}
    """Annotations of the Ingress or IngressRouteTCP."""
    ingress_class_name: str = ""
    """The class of the Ingress."""
    ingress_controller: str = ""
    """`nginx` turns on that controller's TLS passthrough."""
    route_annotations: YamlMap = {}
    """Annotations of the Route."""
    set_self_owneref: bool = True
    """Make the AWX this resource's owner, so that both are deleted together."""
