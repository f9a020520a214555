"""Holds the checksums of every finished backup's files from round to round."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path, PurePath

import yaml

from awx_operator.manifests.backup_files import Snapshot
from chaos.databases import rows_in_dump
from chaos.violation import BACKUP, FINALIZER, Violation

_FILES = ("awx_object", "secrets.yml", "tower.db")


@dataclass
class Entry:
    uid: str
    possible_rows: Callable[[], list]
    deleted: bool = False
    cleaned: bool = False
    # Once it is finished:
    folder: Path | None = None
    checksums: dict = field(default_factory=dict)
    snapshot: Snapshot | None = None
    rows: list | None = None


class BackupLedger:
    def __init__(self, site, secrets):
        self._site, self._secrets, self._entries = site, secrets, {}
        self.finished = 0

    @property
    def names(self):
        return {name for name, entry in self._entries.items() if not entry.deleted}

    def expect(self, backup, possible_rows):
        self._entries[backup["metadata"]["name"]] = Entry(backup["metadata"]["uid"], possible_rows)

    def deleted(self, name, clean):
        self._entries[name].deleted, self._entries[name].cleaned = True, clean

    def release(self, claim):
        """The user deletes the claim, with the files of deleted backups."""
        self._entries = {
            name: entry
            for name, entry in self._entries.items()
            if not (entry.folder and entry.folder.parent.name == claim)
        }

    def contents(self, name):
        return self._entries[name]

    def violations(self):
        """Of the backups that were finished before this round. It holds at any moment."""
        for name, entry in self._entries.items():
            if entry.folder and not entry.cleaned and (now := _checksums(entry.folder)) != entry.checksums:
                changed = sorted(
                    key for key in now | entry.checksums if now.get(key) != entry.checksums.get(key)
                )
                yield Violation(BACKUP, f"{name} has lost or changed {', '.join(changed)}")

    def close_round(self):
        for name, entry in list(self._entries.items()):
            folders = self._folders_of(entry.uid)
            if entry.cleaned:
                del self._entries[name]
                # One that never finished may leave files, rather than block its deletion.
                if folders and entry.folder:
                    yield Violation(FINALIZER, f"{name} is gone, and its files are not")
            elif not entry.deleted:
                status = self._site.get("AWXBackup", name)["status"]
                folder = self._site.claims / status["backupClaim"] / PurePath(status["backupDirectory"]).name
                if folders != [folder]:
                    found = [item.name for item in folders]
                    yield Violation(BACKUP, f"{name} names {folder.name}, and its folders are {found}")
                elif not entry.folder:
                    yield from (Violation(BACKUP, f"{name} {flaw}") for flaw in self._admit(entry, folder))
        yield from self.violations()

    def _admit(self, entry, folder):
        entry.folder, entry.checksums = folder, _checksums(folder)
        self.finished += 1
        recorded = yaml.safe_load((folder / "manifest.yml").read_text())["sha256"]
        if wrong := [name for name in _FILES if entry.checksums.get(name, "") != recorded.get(name)]:
            yield f"differs from its manifest in {', '.join(wrong)}"
            return
        entry.rows = rows_in_dump(folder / "tower.db")
        if entry.rows not in entry.possible_rows():
            yield f"has the rows {entry.rows}, and not one of {entry.possible_rows()}"
        entry.snapshot = Snapshot.read({file.name: file.read_bytes() for file in folder.iterdir()})
        for saved in entry.snapshot.secrets.values():
            if not self._secrets.has_held(saved.name, saved.data):
                yield f"has values that Secret {saved.name} never had"

    def _folders_of(self, uid):
        manifests = self._site.claims.glob("*/tower-openshift-backup-*/manifest.yml")
        return sorted(file.parent for file in manifests if uid in file.read_text())


def _checksums(folder):
    try:
        return {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in folder.iterdir()}
    except FileNotFoundError:
        return {}
