"""What may be said of a YAML error. The text may hold a password."""

import re

import yaml

# PyYAML quotes aliases, tags and stray characters. Its own words are `'<block end>'` and punctuation.
_QUOTED = re.compile(r"""(?<!expected)(?<! or) (?!'<[a-z ]+>')['"].*""", re.DOTALL)


def problem_of(error: yaml.YAMLError) -> str:
    problem = getattr(error, "problem", None) or getattr(error, "reason", None) or "it cannot be read"
    return _QUOTED.sub("", str(problem)).removesuffix(", but found").removesuffix(", but got")
