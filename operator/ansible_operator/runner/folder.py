"""The private folder of one run. Whatever its tasks leave there goes with it."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ansible_operator.process.workspace import remove

TEMPORARY = "tmp"
# kubernetes.core and the Kubernetes client keep API discovery in these. It is slow to fetch.
_DISCOVERY = ("k8srcp-*.json", "osrcp-*.json")


@contextmanager
def run_folder(parent: Path, name: str) -> Iterator[Path]:
    folder = parent / name
    (folder / TEMPORARY).mkdir(parents=True)
    try:
        for file in (file for pattern in _DISCOVERY for file in parent.glob(pattern)):
            shutil.copyfile(file, folder / TEMPORARY / file.name)
        yield folder
    finally:
        for pattern in _DISCOVERY:
            with suppress(OSError):
                _hand_on(list((folder / TEMPORARY).glob(pattern)), list(parent.glob(pattern)), parent)
        remove(folder)


def _hand_on(files: list[Path], older: list[Path], parent: Path) -> None:
    """With more than one, a task has been to another cluster, and there is no telling which is whose."""
    if len(files) == 1:
        for file in older:
            file.unlink()
        files[0].rename(parent / files[0].name)


def write_inventory(folder: Path) -> str:
    localhost = {
        "ansible_connection": "local",
        "ansible_python_interpreter": sys.executable,
        "ansible_remote_tmp": str(folder / TEMPORARY),
        "ansible_async_dir": str(folder / "async"),
    }
    return _write(folder / "hosts.json", {"all": {"hosts": {"localhost": localhost}}})


def collection_of(role: Path) -> str:
    """Empty for a role that is in none."""
    in_collection = role.parent.name == "roles" and role.parts[-5:-4] == ("ansible_collections",)
    return ".".join(role.parts[-4:-2]) if in_collection else ""


def write_play(folder: Path, role: Path, gathers_facts: bool) -> str:
    name = f"{collection}.{role.name}" if (collection := collection_of(role)) else role.name
    play = {"hosts": "localhost", "roles": [name]} | ({} if gathers_facts else {"gather_facts": False})
    return _write(folder / "play.json", [play])


def _write(file: Path, content: object) -> str:
    file.write_text(json.dumps(content))
    return str(file)
