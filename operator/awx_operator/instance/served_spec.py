"""The last spec under which an AWX was ready, in Secret NAME-served-spec. A roll-back runs it again."""

import json

from awx_operator.core.changes import Change, apply
from awx_operator.core.cluster import Cluster, read_one
from awx_operator.core.objects import Object, secret_values
from awx_operator.instance.survey import DEFAULT_SECRET_SUFFIXES, Survey
from awx_operator.manifests.parts import secret

# Where the data and its key are, and whether AWX runs, is always as the resource says now.
_PRESENT_FIELDS = (*DEFAULT_SECRET_SUFFIXES, "auto_upgrade", "idle_deployment")


def saving(awx: Survey) -> Change:
    """In a Secret, since extra_settings may hold passwords."""
    text = json.dumps(awx.resource.get("spec") or {}, sort_keys=True)
    return apply(secret(awx.instance.names.served_spec, awx.instance.labels, {"spec": text.encode()}))


def served_spec(awx: Survey, cluster: Cluster) -> Object:
    """The present one, if none was saved."""
    given, live = awx.resource.get("spec") or {}, read_one(cluster, "Secret", awx.instance.names.served_spec)
    saved = json.loads(secret_values(live).get("spec", b"null")) if live else None
    if saved is None:
        return given
    kept = {key: value for key, value in saved.items() if key not in _PRESENT_FIELDS}
    return kept | {key: given[key] for key in _PRESENT_FIELDS if key in given}
