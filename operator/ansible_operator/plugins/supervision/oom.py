"""Whether a SIGKILL came from the kernel's OOM killer."""

import re
from contextlib import suppress
from pathlib import Path

from ansible_operator.process import cgroups

_COUNT = re.compile(r"^oom_kill (\d+)$", re.MULTILINE)


class OomWitness:
    """Compares the kernel's count of OOM kills: the cgroup's if it has one, else the machine's."""

    def __init__(self, root: Path = Path("/")) -> None:
        self._files = [
            *(folder / "memory.events" for folder in cgroups.folders(root, "")),
            *(folder / "memory.oom_control" for folder in cgroups.folders(root, "memory")),
            root / "proc/vmstat",
        ]
        self._count = self._read()

    def account(self) -> str:
        """One sentence on the time since the last account."""
        before, self._count = self._count, self._read()
        if before is None or self._count is None:
            return "The likely causes are the memory limit and security software on the node."
        if self._count == before:
            return "The kernel's OOM killer did not do it; look for security software on the node."
        certainty = "probably did" if self._files[0].name == "vmstat" else "did"
        return f"The kernel's OOM killer {certainty} it; raise the operator's memory limit."

    def _read(self) -> int | None:
        while self._files:
            with suppress(OSError):
                if match := _COUNT.search(self._files[0].read_text()):
                    return int(match[1])
            del self._files[0]
        return None
