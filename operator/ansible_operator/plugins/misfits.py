"""Collections that give wrong results, and no error, on an ansible-core that is newer than they are."""

from collections.abc import Callable
from pathlib import Path

import yaml
from ansible.release import __version__ as core_version
from ansible.utils.version import SemanticVersion

from ansible_operator.plugins.core_version import SINCE_2_19

# Each with the first version that is right from ansible-core 2.19 on, and what the earlier ones do.
_MISFITS = {"kubernetes.core": ("5.3.0", "sends `template:` files to the API server unrendered")}


def refuse_misfits(folder_of: Callable[[str], Path | None]) -> None:
    for name, (first_good, fault) in _MISFITS.items() if SINCE_2_19 else ():
        folder = folder_of(name)
        if folder and (version := _version_in(folder)) and SemanticVersion(version) < first_good:
            raise RuntimeError(
                f"the collection {name} {version} in {folder} {fault} on ansible-core {core_version}; "
                f"install {name} {first_good} or later, or use ansible-core 2.18"
            )


def _version_in(folder: Path) -> str:
    """An installed collection has the first file, and a checkout the second."""
    if (manifest := folder / "MANIFEST.json").exists():
        return str(yaml.safe_load(manifest.read_bytes())["collection_info"]["version"])
    source = folder / "galaxy.yml"
    return str(yaml.safe_load(source.read_bytes()).get("version") or "") if source.exists() else ""
