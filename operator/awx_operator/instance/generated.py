"""Which of an instance's Secrets the operator may give a new value."""

import base64

from awx_operator.core.changes import Change, amend
from awx_operator.core.cluster import Cluster, labelled
from awx_operator.core.objects import label, name_of
from awx_operator.instance.ownership import MANAGED_BY
from awx_operator.instance.survey import Survey


def why_not_writable(awx: Survey, field: str, name: str, cluster: Cluster) -> str:
    """Empty for one that an operator or a restore has made for this instance alone."""
    live = awx.live("Secret", name)
    if not live:
        return f"Secret {name} does not exist"
    owners = live["metadata"].get("ownerReferences", [])
    is_operators = label(live, MANAGED_BY) in ("awx-operator", awx.instance.member_labels[MANAGED_BY])
    is_named_so = name.startswith(awx.default_secret_name(field))
    if (
        not is_operators
        or not is_named_so
        or live.get("immutable")
        or any(item["kind"] != "AWX" for item in owners)
    ):
        return f"Secret {name} is yours, and the operator never writes to it"
    for other in cluster.read([labelled("AWX", {})])[0]:
        if name_of(other) != awx.instance.name and name in (other.get("spec") or {}).values():
            return f"AWX {name_of(other)} uses Secret {name} too"
    return ""


def setting(awx: Survey, name: str, key: str, value: bytes) -> Change:
    live = awx.live("Secret", name)
    assert live
    return amend(live, data={key: base64.b64encode(value).decode()})
