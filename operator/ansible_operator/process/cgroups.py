"""Where the kernel keeps this process's limits and counts."""

from contextlib import suppress
from pathlib import Path


def folders(root: Path, controller: str) -> list[Path]:
    """Of this process's cgroup and each above it. `controller` is empty for cgroup v2.

    The first ones may not exist, since a container may see its own cgroup at the top of the mount.
    """
    own = Path()
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controller in controllers.split(","):
                own = Path(group.lstrip("/"))
    return [root / "sys/fs/cgroup" / controller / group for group in (own, *own.parents)]
