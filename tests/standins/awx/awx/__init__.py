"""A stand-in for AWX: real Django on a few of AWX's tables, refusing what AWX refuses."""

import os
from pathlib import Path

__version__ = Path(__file__).with_name("VERSION").read_text().strip()

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "awx.settings")
