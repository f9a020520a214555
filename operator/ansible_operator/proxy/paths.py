"""What a Kubernetes URL path points at."""

from typing import NamedTuple

_NAMESPACE_SUBRESOURCES = ("status", "finalize")


class Target(NamedTuple):
    api_version: str
    namespace: str
    plural: str
    name: str
    subresource: str


def parse_path(path: str) -> Target | None:
    """None for discovery, /version and the like."""
    match path.strip("/").split("/"):
        case ["api", version, *rest] if rest:
            api_version = version
        case ["apis", group, version, *rest] if rest:
            api_version = f"{group}/{version}"
        case _:
            return None
    namespace = ""
    if len(rest) > 2 and rest[0] == "namespaces" and rest[2] not in _NAMESPACE_SUBRESOURCES:
        namespace, rest = rest[1], rest[2:]
    return Target(api_version, namespace, rest[0], "".join(rest[1:2]), "/".join(rest[2:]))
