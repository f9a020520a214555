"""Telling a Helm template from the YAML that it would give."""

import re
from collections.abc import Iterator

from awx_operator.spec.parse import Place

CURE = "give the output of `helm template` to `-f -`"
UNRENDERED = f"this is an unrendered Helm template; {CURE}"
# Neither is valid in Jinja, whose expressions a spec may hold.
_HELM_OBJECT = r"\{\{[^{}]*(?<![\w\])])\$?\.(Values|Release|Chart|Capabilities|Files)\b"
_GO_ACTION = r"\{\{-?\s*(\$?\.\w|/\*|end\s*-?\}\}|(if|with|range|include|template|define|toYaml) +[\"$.(a-z])"


def first_action(text: str) -> int | None:
    """The line of the first one, in a file that is not YAML."""
    lines = enumerate(text.split("\n"), 1)
    return next((n for n, line in lines if re.match(rf"(?!\s*#).*({_HELM_OBJECT}|{_GO_ACTION})", line)), None)


def places_of_actions(value: object, place: Place = ()) -> Iterator[Place]:
    """Inside quotes, a template is valid YAML."""
    if isinstance(value, str) and re.search(_HELM_OBJECT, value):
        yield place
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places_of_actions(item, (*place, key))
