"""Bugs that are planted in a copy of the source, to show that each check can fail."""

import shutil
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from chaos import violation
from chaos.seeds import play_changes, play_comebacks, play_seed
from support.paths import ROOT

_SEED, _PATIENCE = 1, 45


@dataclass(frozen=True)
class Plant:
    story: str
    file: str
    old: str
    new: str
    caught_as: str
    # Few kinds, so that the run is short and meets the bug. Over 12 faults make a second round.
    kinds: tuple[str, ...] = ()
    faults: int = 0
    comeback: str = ""  # played in place of the rounds
    change: str = ""  # likewise, a story of changes

    def planted_in(self, text):
        if text.count(self.old) != 1:
            raise ValueError(f"{self.file} no longer has exactly one {self.old!r}")
        return text.replace(self.old, self.new)


PLANTS = {
    "secret": Plant(
        "an instance that has lost its state gets a new websocket secret",
        "operator/awx_operator/instance/secrets.py",
        "        for name, generate in self._absent.items():\n",
        "        if not self._stored and not self._absent:\n"
        "            fresh = {'secret': base64.b64encode(keys.password()).decode()}\n"
        "            from awx_operator.core.changes import patch\n"
        "            changes.append(patch('Secret', self.inputs.websocket.name, data=fresh))\n"
        "        for name, generate in self._absent.items():\n",
        violation.SECRET,
        ("delete-state",),
        14,
    ),
    "backup": Plant(
        "a backup clears away the finished ones on its claim",
        "operator/awx_operator/manifests/scripts/backup.sh",
        'rm -rf "/backups/.incomplete-$AWX_UID-"*',
        'rm -rf /backups/*/tower.db "/backups/.incomplete-$AWX_UID-"*',
        violation.BACKUP,
        ("compact-etcd",),
        13,
    ),
    "finalizer": Plant(
        "a deleted backup waits for ever",
        "operator/awx_operator/controllers/backup/removal.py",
        "            return self._files_kept()\n",
        "            return [waiting('Removing', 'The files are being deleted')]\n",
        violation.FINALIZER,
        ("compact-etcd",),
        13,
    ),
    "process": Plant(
        "the warm parent outlives a killed operator",
        "operator/ansible_operator/runner/warm_parent.py",
        "    _clear_out()\n    os._exit(0)\n",
        "    while True:\n        signal.pause()\n",
        violation.PROCESS,
        ("kill-operator",),
        1,
    ),
    "drift": Plant(
        "the Service is made only before the first migration",
        "operator/awx_operator/controllers/awx/objects.py",
        "apply(network.service(instance, closed=self._keeps_users_out)),",
        "*([] if self.awx.state.migrated else [apply(network.service(instance))]),",
        violation.CONVERGENCE,
        ("delete-service",),
        16,
    ),
    "data": Plant(
        "a restore loads the tables without their rows",
        "operator/awx_operator/manifests/scripts/database.sh",
        "--no-comments",
        "--no-comments --schema-only",
        violation.DATA,
        ("compact-etcd",),
        13,
    ),
    "replay": Plant(
        "a restore that is applied again from its file loads again",
        "operator/awx_operator/archive/restore_ledger.py",
        "checksum(name_of(restore), ",
        "checksum(restore['metadata']['uid'], ",
        violation.REPLAY,
        comeback="apply-files-anew",
    ),
    "queue": Plant(
        "a turn that came back without its holder is kept",
        "operator/awx_operator/instance/lock.py",
        "        return [] if self.phase or self.live_holder(cluster) else [self.release()]\n",
        "        return []\n",
        violation.QUEUE,
        comeback="rebuild-in-backup",
    ),
    "bucket": Plant(
        "a copied namespace prunes the original's copies in the bucket",
        "operator/awx_operator/controllers/backup/removal.py",
        "        return self._provenance.is_at_home or bool(self._provenance.successor_since)\n",
        "        return True\n",
        violation.BACKUP,
        comeback="copy-namespace",
    ),
    "folder": Plant(
        "a backup that came back is pruned without its folder",
        "operator/awx_operator/controllers/backup/removal.py",
        "uid=record.uid or self._uid,",
        "uid=self._uid,",
        violation.FINALIZER,
        comeback="replace-backups",
    ),
    "drain": Plant(
        "a change goes ahead as soon as new jobs are held",
        "operator/awx_operator/controllers/awx/change/guard.py",
        'return self._is("ready")',
        'return self._is("started")',
        violation.JOB,
        change="upgrade",
    ),
    "hold": Plant(
        "the Job that holds jobs outlives its change",
        "operator/awx_operator/controllers/awx/change/guard.py",
        "[retire(job) for job in self._jobs if not is_retired(job)]",
        "[]",
        violation.HOLD,
        change="upgrade",
    ),
    "unsaved": Plant(
        "an upgrade makes no backup",
        "operator/awx_operator/controllers/awx/change/offline.py",
        "self.awx.asked.backs_up and self.course.has_data",
        "False",
        violation.UNSAVED,
        change="upgrade",
    ),
    "key": Plant(
        "a rotation overlooks the settings",
        "operator/awx_operator/manifests/scripts/reencrypt.py",
        "main|conf|",
        "main|",
        violation.KEY,
        change="rotation",
    ),
}
# For the soak.
LEAK = Plant(
    "each deleted resource leaves memory, a descriptor, a thread and its artifacts",
    "operator/ansible_operator/runner/artifacts.py",
    "    def forget(self, key: Key) -> None:\n",
    "    def forget(self, key: Key) -> None:\n"
    "        import threading\n"
    "        held = (open(__file__), b'x' * 2**22)\n"
    "        threading.Thread(target=lambda _: threading.Event().wait(), args=[held], daemon=True).start()\n"
    "        return\n",
    violation.GROWTH,
)


@contextmanager
def source_with(plant):
    print(f"\nPlanted in {plant.file}: {plant.story}", flush=True)
    with tempfile.TemporaryDirectory(prefix="chaos-planted-") as folder:
        source = Path(folder)
        for part in ("operator", "roles", "playbooks"):
            shutil.copytree(ROOT / part, source / part)
        shutil.copy(ROOT / "watches.yaml", source)
        (source / plant.file).write_text(plant.planted_in((ROOT / plant.file).read_text()))
        yield source


def is_caught(name):
    plant = PLANTS[name]
    with source_with(plant) as source:
        if plant.comeback:
            result = play_comebacks(_SEED, 1, (plant.comeback,), source=source)
        elif plant.change:
            result = play_changes(_SEED, plant.faults, (plant.change,), source=source, patience=_PATIENCE)
        else:
            result = play_seed(_SEED, plant.faults, plant.kinds, source=source, patience=_PATIENCE)
    if result.violation and result.violation.kind == plant.caught_as:
        print(f"Caught: {result.violation}", flush=True)
        result.evidence.discard()
        return True
    print(f"MISSED: wanted '{plant.caught_as}', got {result.violation}. See {result.evidence.folder}")
    return False
