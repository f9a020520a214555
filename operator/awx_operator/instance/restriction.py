"""Whether an instance's pods are made to pass Pod Security `restricted`."""

from awx_operator.core.findings import InvalidSpec
from awx_operator.core.objects import Object, annotation
from awx_operator.manifests import pod_security
from awx_operator.manifests.instance import Instance

POD_SECURITY = "awx.ansible.com/pod-security"


def as_admitted(instance: Instance, resource: Object, state: Object | None) -> Instance:
    """As the annotation asks, or as the namespace demanded at the install. Raises Stalled."""
    asked = annotation(resource, POD_SECURITY).strip().lower()
    if asked not in ("", "restricted", "none"):
        raise InvalidSpec(f"annotation {POD_SECURITY}", "give `restricted` or `none`")
    was_demanded = ((state or {}).get("data") or {}).get("restricted") == "true"
    return (
        pod_security.restricted(instance)
        if asked == "restricted" or (was_demanded and not asked)
        else instance
    )
