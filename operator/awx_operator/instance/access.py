"""Kinds that a cluster may not serve, and for which upstream's Role gives no rights."""

from dataclasses import replace

from awx_operator.core.cluster import Access
from awx_operator.core.findings import Finding, stalled

_SOURCES = {
    **dict.fromkeys(["HTTPRoute", "TLSRoute"], "the CRDs of Gateway API"),
    "ServiceMonitor": "the Prometheus Operator",
}


def lacking(field: str, kind: str, access: Access) -> Finding:
    """No event tells when a right or a CRD arrives, so the operator looks again."""
    finding = (
        stalled(
            "Forbidden",
            f"{field} needs the right to manage {kind} objects, which awx-operator 2.19.1's Role lacks; "
            "apply this operator's Role, from config/rbac or its chart",
        )
        if access == "forbidden"
        else stalled(
            "KindMissing",
            f"{field} needs the kind {kind}, which this cluster lacks; install {_SOURCES.get(kind)}",
        )
    )
    return replace(finding, at_most=60)
