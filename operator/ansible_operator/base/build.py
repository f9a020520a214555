"""Which build this is."""

import os
from importlib import metadata

VERSION = metadata.version("awx-operator")
COMMIT = os.environ.get("OPERATOR_COMMIT") or "unknown"
