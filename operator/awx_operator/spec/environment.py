"""What the operator's own environment says about images, versions and proxies."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version

SUPPORTED_AWX_VERSION = "24.6.1"
_PACKAGE_VERSION = version("awx-operator")


@dataclass(frozen=True)
class Environment:
    variables: Mapping[str, str]

    @property
    def operator_version(self) -> str:
        return self.variables.get("OPERATOR_VERSION") or _PACKAGE_VERSION

    @property
    def awx_version(self) -> str:
        return self.variables.get("DEFAULT_AWX_VERSION") or SUPPORTED_AWX_VERSION

    def related_image(self, name: str) -> str:
        return self.variables.get(f"RELATED_IMAGE_{name}", "")

    def proxies(self, *direct_hosts: str) -> dict[str, str]:
        """The proxy variables in both cases; empty when the operator has no proxy."""
        found = {
            name: value
            for name in ("http_proxy", "https_proxy", "no_proxy")
            if (value := self.variables.get(name) or self.variables.get(name.upper()))
        }
        if not found.keys() - {"no_proxy"}:
            return {}
        listed = re.findall(r"[^,\s]+", found.get("no_proxy", ""))
        local = ["localhost", "127.0.0.1", "::1", ".svc", ".svc.cluster.local"]
        found["no_proxy"] = ",".join(dict.fromkeys([*listed, *local, *direct_hosts]))
        return found | {name.upper(): value for name, value in found.items()}
