"""The redacted output of recent runs, where the Go runtime keeps it, within a limit over all resources."""

from contextlib import suppress
from pathlib import Path

from ansible_operator.kube.objects import Key
from ansible_operator.process.workspace import remove

MOST_BYTES = 32 * 2**20
# Three small files and a folder, at one block each.
_OVERHEAD = 4 * 4096


class Artifacts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stored: dict[Path, tuple[Key, int]] = {}  # each run's resource and size, oldest first
        self._runs: dict[Key, list[Path]] = {}
        self._total = 0

    def store(self, key: Key, job: str, files: dict[str, str], keep: int) -> None:
        run = self._home(key) / "artifacts" / job
        contents = {name: text.encode(errors="replace") for name, text in files.items()}
        with suppress(OSError):  # a full disk must not fail the run
            run.mkdir(parents=True)
            for name, content in contents.items():
                (run / name).write_bytes(content)
            (run.parent / "latest").unlink(missing_ok=True)
            (run.parent / "latest").symlink_to(job)
        size = _OVERHEAD + sum(map(len, contents.values()))
        self._stored[run] = key, size
        self._total += size
        runs = self._runs.setdefault(key, [])
        runs.append(run)
        while keep and len(runs) > keep:
            self._drop(runs[0])
        while self._total > MOST_BYTES:
            self._drop(next(iter(self._stored)))

    def forget(self, key: Key) -> None:
        for run in list(self._runs.get(key, ())):
            self._drop(run)

    def _home(self, key: Key) -> Path:
        return self._folder / key.kind.api_version / key.kind.name / key.namespace / key.name

    def _drop(self, run: Path) -> None:
        key, size = self._stored.pop(run)
        self._total -= size
        self._runs[key].remove(run)
        remove(run)
        if not self._runs[key]:
            del self._runs[key]
            remove(self._home(key))
            with suppress(OSError):  # other resources are still in the namespace
                self._home(key).parent.rmdir()
