"""What one namespace must keep through every comeback, judged by its files, its rows and the bucket."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath

from awx_operator.archive.record import is_good, made_at
from awx_operator.archive.safety import BEFORE_LABEL
from awx_operator.controllers.schedule.steps import SCHEDULE_LABEL
from awx_operator.core.objects import annotation, condition, is_terminating, label, name_of
from awx_operator.manifests.names import Names
from chaos.convergence import why
from chaos.databases import rows_in_dump
from chaos.mover import RESOURCES
from chaos.violation import BACKUP, CONVERGENCE, DATA, FINALIZER, QUEUE, REPLAY, SECRET, Violation

AWX = "shop"
BY_HAND = "extra"  # begins the name of a backup that only has the schedule's label
DATABASE = Names(AWX).database
SCHEDULED_AT = "awx.ansible.com/scheduled-at"
_SAFETY_BACKUPS_KEPT = 2


@dataclass(frozen=True)
class Good:
    """A backup that was seen to be Ready."""

    folder: str  # CLAIM/FOLDER
    copy: str  # BUCKET/PREFIX/FOLDER, unless a restore made it
    checksums: dict
    scheduled_at: str  # empty for one that no schedule prunes
    saved_at: datetime | None  # if a restore made it, of what it replaced


class Estate:
    def __init__(self, tenant, keep_count, original=None):
        self.tenant, self.keep_count = tenant, keep_count
        self.backups = dict(original.backups) if original else {}
        self.secrets = original.secrets if original else {}
        # The table has one of these. It has two while a restore may or may not have gone through.
        self.rows = list(original.rows) if original else [[DATABASE]]
        self.restored = list(original.restored) if original else []
        # The resources that came back unfinished, or anew from their file. They may stall and say why.
        self.excused = set(original.excused) if original else set()
        # Of the copies in the bucket, those that another namespace has made.
        self._inherited = set(self.backups)
        self.scheduled, self.pruned = 0, 0

    def obstacles(self):
        """To being at rest."""
        resources = [item for kind in RESOURCES for item in self.tenant.list(kind)]
        for item in resources:
            subject = f"{item['kind']} {self.tenant.namespace}/{name_of(item)}"
            ending = condition(item, "Ready") or (self._may_stall(item) and condition(item, "Stalled")) or {}
            if (condition(item, "Reconciling") or {}).get("reason") == "Queued":
                yield Violation(QUEUE, f"{subject}: {why(item)}")
            elif is_terminating(item):
                yield Violation(FINALIZER, f"{subject}: {why(item)}")
            elif ending.get("observedGeneration") != item["metadata"]["generation"]:
                yield Violation(CONVERGENCE, f"{subject} is not Ready at its generation: {why(item)}")
        if turn := self.tenant.get("ConfigMap", f"{AWX}-operation"):
            yield Violation(QUEUE, f"{self.tenant.namespace} keeps the turn of {turn['data']['name']}")
        scheduled = [item for item in resources if label(item, SCHEDULE_LABEL) and condition(item, "Ready")]
        if len(scheduled) > self.keep_count:
            yield Violation(CONVERGENCE, f"{self.tenant.namespace} keeps {len(scheduled)} scheduled backups")

    def lost_folders(self):
        """It holds at any moment."""
        for name, good in self.backups.items():
            if self._checksums(good.folder) != good.checksums and not self._has_expired(good):
                yield Violation(BACKUP, f"{self.tenant.namespace}/{name} has lost its folder")

    def losses(self, list_bucket):
        """At rest. The schedule may begin its next backup meanwhile, so what expires is asked last."""
        live = {name_of(item): item for item in self.tenant.list("AWXBackup")}
        in_bucket = list_bucket()
        yield from self._admit(live)
        yield from self.lost_folders()
        for name, good in list(self.backups.items()):
            subject, copy = f"{self.tenant.namespace}/{name}", in_bucket.get(good.copy)
            is_own = name not in self._inherited
            if self._has_expired(good):
                if name not in live:
                    del self.backups[name]
                    self.pruned += 1
                    if self._checksums(good.folder) or (copy and is_own):
                        yield Violation(FINALIZER, f"{subject} is pruned, and its files are still there")
            elif not condition(live.get(name, {}), "Ready"):
                yield Violation(BACKUP, f"{subject} is among the newest, and is gone or no longer Ready")
            elif is_own and good.copy and copy != good.checksums:
                yield Violation(BACKUP, f"{subject} has lost its copy in the bucket")
        yield from self._lost_rows()
        yield from self._lost_secrets()

    def forget_expired(self, but):
        self.backups = {
            name: good for name, good in self.backups.items() if name in but or not self._has_expired(good)
        }

    def work(self, line):
        """A new row, which any further load of a backup would take away."""
        self.tenant.databases.write(DATABASE, line)
        self.rows = [self.tenant.databases.rows(DATABASE)]

    def rows_of(self, backup):
        return rows_in_dump(self.tenant.claims / self.backups[backup].folder / "tower.db")

    def _may_stall(self, item):
        if item["kind"] == "AWXBackupSchedule":  # it repeats the trouble of its newest backup
            return any(name in why(item) for name in self.excused)
        return name_of(item) in self.excused

    def _admit(self, live):
        for name, item in live.items():
            if name not in self.backups and condition(item, "Ready") and not is_terminating(item):
                status = item["status"]
                folder = f"{status['backupClaim']}/{PurePath(status['backupDirectory']).name}"
                saved_at = made_at(item) if label(item, BEFORE_LABEL) else None
                copy = "" if saved_at else status["s3URL"].removeprefix("s3://")
                scheduled = annotation(item, SCHEDULED_AT)
                good = Good(folder, copy, self._checksums(folder), scheduled, saved_at)
                if "tower.db" in good.checksums:
                    self.backups[name] = good
                    self.scheduled += bool(scheduled and not name.startswith(BY_HAND))
                elif not self._has_expired(good):
                    yield Violation(BACKUP, f"{self.tenant.namespace}/{name} is Ready, and has no dump")

    def _has_expired(self, good):
        """By the times for which they were scheduled, since backups that wait may overtake each other."""
        if good.saved_at:
            others = (item for item in self.tenant.list("AWXBackup") if label(item, BEFORE_LABEL))
            return (
                sum(is_good(item) and made_at(item) > good.saved_at for item in others)
                >= _SAFETY_BACKUPS_KEPT
            )
        if not good.scheduled_at:
            return False
        times = [annotation(item, SCHEDULED_AT) for item in self.tenant.list("AWXBackup") if is_good(item)]
        return sum(time > good.scheduled_at for time in times) >= self.keep_count

    def _checksums(self, folder):
        try:
            files = (self.tenant.claims / folder).iterdir()
            return {file.name: hashlib.md5(file.read_bytes()).hexdigest() for file in files}
        except FileNotFoundError:
            return {}

    def _lost_rows(self):
        if (rows := self.tenant.databases.rows(DATABASE)) not in self.rows:
            kind = REPLAY if rows in self.restored else DATA
            yield Violation(kind, f"{self.tenant.namespace} has the rows {rows}, and not one of {self.rows}")

    def _lost_secrets(self):
        live = {name_of(item): item for item in self.tenant.list("Secret")}
        self.secrets = self.secrets or {
            name: item["data"] for name, item in live.items() if "ownerReferences" not in item["metadata"]
        }
        for name, data in self.secrets.items():
            if live.get(name, {}).get("data") != data:
                yield Violation(SECRET, f"Secret {self.tenant.namespace}/{name} is gone or has a new value")
