"""The names and numbers under which an AWX is reached, and which only one instance can have."""

from collections.abc import Collection

from awx_operator.core.objects import Object
from awx_operator.spec.awx import AWXSpec

_FIELDS = {"hostname": "", "route_host": "", "loadbalancer_ip": "", "nodeport_port": 0}


def addresses_in(spec: Object) -> list[str]:
    """Of a spec as it is stored, which may be unsound."""
    given = spec.get("ingress_hosts")
    hosts = (
        [item.get("hostname") for item in given if isinstance(item, dict)] if isinstance(given, list) else []
    )
    return [str(value) for value in dict.fromkeys([*hosts, *map(spec.get, _FIELDS)]) if value]


def without_addresses(spec: AWXSpec, addresses: Collection[str]) -> AWXSpec:
    unset: Object = {
        field: blank for field, blank in _FIELDS.items() if str(getattr(spec, field)) in addresses
    }
    hosts = [host for host in spec.hosts if host.hostname not in addresses]
    # An Ingress without a host would answer for every name.
    if spec.ingress_type in ("Ingress", "HTTPRoute") and not hosts:
        unset["ingress_type"] = "none"
    return spec.model_copy(update=unset | {"ingress_hosts": hosts})
