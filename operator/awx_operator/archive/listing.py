"""What a claim or a bucket holds, from the lines of list-backups.sh."""

import re
from collections import defaultdict
from dataclasses import dataclass

from awx_operator.manifests.backup_files import DUMP, MANIFEST, PROJECTS, SECRETS, SPEC

_LINE = re.compile(
    r'file (?P<bytes>\d+) (?P<folder>[^/]+)/(?P<file>.+)|note (?P<of>.+?) (?P<key>\w+): "?(?P<value>.*?)"?'
)
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)-(\d\d):?(\d\d):?(\d\d)")


@dataclass(frozen=True)
class Listed:
    folder: str
    time: str
    awx: str
    version: str
    bytes: int
    sealed: bool
    projects: bool
    problem: str


def backups_in(text: str) -> list[Listed]:
    """Oldest first."""
    files: dict[str, dict[str, int]] = defaultdict(dict)
    notes: dict[str, dict[str, str]] = defaultdict(dict)
    for line in filter(None, map(_LINE.fullmatch, text.splitlines())):
        if line["folder"]:
            files[line["folder"]][line["file"]] = int(line["bytes"])
        else:
            notes[line["of"]][line["key"]] = line["value"]
    found = (_listed(folder, sizes, notes[folder]) for folder, sizes in files.items())
    return sorted(filter(None, found), key=lambda item: (item.time, item.folder))


def _listed(folder: str, sizes: dict[str, int], notes: dict[str, str]) -> Listed | None:
    names = {name.removesuffix(".bin") for name in sizes}
    if not names & {DUMP, SPEC}:
        return None
    time, is_sealed = _TIME.search(folder), any(name.endswith(".bin") for name in sizes)
    problems = {
        "unfinished": not names >= {SPEC, SECRETS} or (is_sealed and f"{MANIFEST}.bin" not in sizes),
        "no key given opens it": is_sealed and "format" not in notes,
        notes.get("flaw", "").partition(":")[0]: "flaw" in notes,
        "VerificationFailed": notes.get("verification", "").startswith("failed"),
        "no database": DUMP not in names,
    }
    return Listed(
        folder,
        "{}T{}:{}:{}Z".format(*time.groups()) if time else "",
        notes.get("awx_name", ""),
        notes.get("awx_version", ""),
        sum(sizes.values()),
        is_sealed,
        PROJECTS in names,
        next((problem for problem, holds in problems.items() if holds), ""),
    )
