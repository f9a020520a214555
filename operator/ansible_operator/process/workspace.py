"""The one private folder that the operator writes to."""

import fcntl
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ansible_operator.base.errors import FatalError

_NAME = "ansible-operator"


@contextmanager
def workspace() -> Iterator[Path]:
    """The Go runtime's folder if no other operator holds it, so that a crash's leftovers go at restart."""
    parent = _writable_parent()
    folder = parent / _NAME
    lock = _claim(folder)
    if lock is None:
        folder = Path(tempfile.mkdtemp(prefix=f"{_NAME}-", dir=parent))
    try:
        for leftover in folder.iterdir():
            remove(leftover)
        yield folder
    finally:
        remove(folder)
        if lock is not None:
            os.close(lock)


def remove(path: Path) -> None:
    """Remove a file or tree, even one that a task made read-only."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        for parent, folders, _ in os.walk(path):
            for folder in (Path(parent, name) for name in folders):
                if not folder.is_symlink():
                    with suppress(OSError):
                        folder.chmod(0o700)
        shutil.rmtree(path, ignore_errors=True)


def _writable_parent() -> Path:
    places = [os.environ.get("TMPDIR") or "/tmp", "/dev/shm"]
    for place in places:
        if os.access(place, os.W_OK | os.X_OK):
            return Path(place).absolute()
    raise FatalError(f"cannot write to {' or '.join(places)}; mount an emptyDir at /tmp or set TMPDIR")


def _claim(folder: Path) -> int | None:
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except OSError:
        return None
    facts = os.fstat(descriptor)
    with suppress(OSError):
        if facts.st_uid == os.getuid() and stat.S_IMODE(facts.st_mode) & 0o777 == 0o700:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.path.samestat(facts, folder.stat()):  # its last holder may just have removed it
                return descriptor
    os.close(descriptor)
    return None
