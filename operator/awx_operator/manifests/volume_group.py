"""The `fsGroup` of pods that mount the database's or a backup's volume."""

import re

from awx_operator.core.findings import InvalidSpec
from awx_operator.core.objects import Object, annotation
from awx_operator.manifests.instance import POSTGRES_USER_ID

GROUP_ANNOTATION = "awx.ansible.com/fs-group"
_NUMBER = re.compile(r"[0-9]{1,10}")


def volume_group(awx: Object | None) -> int | None:
    """What the AWX's annotation asks for. Raises Stalled."""
    given = annotation(awx, GROUP_ANNOTATION).strip().lower() or str(POSTGRES_USER_ID)
    if given == "none":
        return None
    if not _NUMBER.fullmatch(given) or int(given) >= 2**31:
        raise InvalidSpec(f"annotation {GROUP_ANNOTATION}", "give `none`, or a group's number")
    return int(given)
