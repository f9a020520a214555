"""AWX fields: what the cluster lets in and out, and what it learns of AWX."""

from typing import Annotated

from awx_operator.spec.base import Model
from awx_operator.spec.values import matching

ProxyUrl = Annotated[
    str, matching(r"(?i)(https?|socks[45][ah]?)://[^\s/]+/?", "a URL such as http://proxy.example.org:3128")
]
HostList = Annotated[
    str, matching(r"[\w\s.,:*/\[\]-]*", "hosts, domains or networks, with commas between them")
]


class Surroundings(Model):
    """Proxy, network policies and metrics"""

    http_proxy: ProxyUrl = ""
    """The proxy for HTTP, of AWX and its playbooks. Default: the operator's, for AWX alone."""
    https_proxy: ProxyUrl = ""
    """The same for HTTPS."""
    no_proxy: HostList = ""
    """What is reached without the proxy, beside the cluster's Services and its API server."""
    network_policy: bool = False
    """Let only the traffic that AWX needs reach its pods, its database and its mesh ingresses."""
    metrics: bool = False
    """Make a read-only account in AWX, and a ServiceMonitor that scrapes AWX's metrics with it."""

    @property
    def has_own_proxy(self) -> bool:
        return bool(self.http_proxy or self.https_proxy)

    @property
    def proxy_variables(self) -> dict[str, str]:
        given = {"http_proxy": self.http_proxy, "https_proxy": self.https_proxy, "no_proxy": self.no_proxy}
        return {name: value for name, value in given.items() if value}
