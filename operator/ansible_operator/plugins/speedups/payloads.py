"""A module's payload: a wrapper, its arguments, and a zip file that is the same for every task."""

import ast
import base64
import datetime
import hashlib
import json
import os
import re
import zipfile
from pathlib import Path
from typing import Any

_CALL, _ARCHIVE, _END = b"\n    _ansiballz_main(\n", b"\nzip_data='", b"',\n)\n"
_ARCHIVE_218 = b"\n    ZIPDATA = '"
_REST_218 = re.compile(rb"run_module\(mod_name=('[^']*'),.*?\n    ANSIBALLZ_PARAMS = ([^\n]*)", re.DOTALL)
# The wrapper uses these itself, and hands the others on.
_FOR_THE_WRAPPER = ("ansible_module", "date_time", "rlimit_nofile")


def unwrap(payload: bytes, store: Path) -> dict[str, Any] | None:
    """The arguments that the wrapper would give the loader, but the zip file is written only once."""
    call = payload.find(_CALL)
    start = payload.find(_ARCHIVE, call)
    if min(call, start) < 0 or not payload.endswith(_END):
        return None
    # Ansible wrote each value with repr(), and the wrapper would evaluate the same text.
    arguments = eval(b"dict(" + payload[call + len(_CALL) : start] + b")", {"datetime": datetime})
    if arguments.get("rlimit_nofile") or "params" not in arguments:
        return None
    archive = _stored(memoryview(payload)[start + len(_ARCHIVE) : -len(_END)], store)
    handed_on = {name: value for name, value in arguments.items() if name not in _FOR_THE_WRAPPER}
    handed_on |= {"json_params": handed_on.pop("params").encode(), "modlib_path": str(archive)}
    return handed_on


def unwrap_218(payload: bytes, store: Path) -> tuple[str, bytes, Path] | None:
    """The module's name, its arguments and its zip file. ansible-core 2.18 writes them into the wrapper."""
    start = payload.find(_ARCHIVE_218) + len(_ARCHIVE_218)
    end = payload.find(b"'\n", start)
    found = _REST_218.search(payload, end) if start >= len(_ARCHIVE_218) else None
    if (
        not found
        or b"import resource" in payload[:start]
        or b"import coverage" in payload[end : found.start(2)]
    ):
        return None
    name, arguments = (ast.literal_eval(text.decode()) for text in found.groups())
    return name, arguments.encode(), _stored(memoryview(payload)[start:end], store)


def _stored(encoded: memoryview, store: Path) -> Path:
    archive = store / f"{hashlib.sha256(encoded).hexdigest()[:32]}.zip"
    if not archive.exists():
        _write_whole(archive, base64.b64decode(encoded))
    return archive


def checksums_in(archive: Path) -> list[tuple[str, int]]:
    with zipfile.ZipFile(archive) as opened:
        return [(file.filename, file.CRC) for file in opened.infolist()]


def recall(archive: Path) -> list[str] | None:
    """What `remember` was given for this zip file."""
    try:
        return list(json.loads(archive.with_suffix(".json").read_bytes()))
    except FileNotFoundError:
        return None


def remember(archive: Path, packages: list[str]) -> None:
    _write_whole(archive.with_suffix(".json"), json.dumps(packages).encode())


def _write_whole(file: Path, content: bytes) -> None:
    """Other runs may be reading it, and this one may be killed."""
    partial = file.with_name(f"{file.name}.{os.getpid()}")
    partial.write_bytes(content)
    partial.replace(file)
