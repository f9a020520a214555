"""The paths under which AWX is served."""

import re
from typing import Annotated

from pydantic import AfterValidator

from awx_operator.spec.values import matching

# These land in nginx locations, a regular expression and a uwsgi mount, which share no quoting.
_CHARACTERS = r"[A-Za-z0-9._~/-]*"
_EXPRESSION = re.compile(rf"\^?({_CHARACTERS}?)(\.[*+]|[(\[|$?+\\])")


def _no_expression(path: str) -> str:
    if found := _EXPRESSION.match(path) or re.match(rf"\^({_CHARACTERS})", path):
        raise ValueError(
            f"must be a path, not a regular expression; write /{found[1].strip('/')}, which with "
            "ingress_path_type Prefix matches all below it. Drop any rewrite-target annotation, "
            "because AWX expects the whole path"
        )
    return path


IngressPath = Annotated[
    str,
    AfterValidator(_no_expression),
    matching(rf"/{_CHARACTERS}\*?", "a path of letters, digits and `._~-`, such as /awx or /*"),
]
ApiPrefix = Annotated[str, matching(_CHARACTERS, "a path segment of letters, digits and `._~-`")]
