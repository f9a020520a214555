"""Which objects and labels are a resource's own to change."""

from collections.abc import Mapping

from awx_operator.manifests.instance import LABEL
from awx_operator.plan.cluster import amend, annotation, label
from awx_operator.spec.base import Object

MANAGED_BY, PART_OF, OPERATOR_VERSION = (
    f"{LABEL}{key}" for key in ("managed-by", "part-of", "operator-version")
)


def self_labelling(resource: Object, labels: Mapping[str, str]) -> list[Object]:
    """A label that the resource's author has set stays, or their next server-side apply would conflict."""
    wanted = {
        key: value for key, value in labels.items() if key == OPERATOR_VERSION or not label(resource, key)
    }
    # Upstream's operator overwrites Helm's.
    is_helms = annotation(resource, "meta.helm.sh/release-name")
    if is_helms and label(resource, MANAGED_BY) in ("", labels[MANAGED_BY]):
        wanted[MANAGED_BY] = "Helm"
    return [amend(resource, metadata={"labels": wanted})]
