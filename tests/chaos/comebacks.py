"""Resources and namespaces come back without status, uid and owners, while a schedule fills a bucket."""

import itertools
import random
import shutil
import time
from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import PurePath

from awx_operator.controllers.schedule.steps import SCHEDULE_LABEL
from awx_operator.core.objects import condition, manifest, name_of, secret_values, timestamp
from awx_operator.manifests.inputs import Secret
from chaos.estate import AWX, BY_HAND, SCHEDULED_AT, Estate
from chaos.faults import Injector
from chaos.mover import Mover
from chaos.patience import Patience
from chaos.schedule import Fault
from chaos.violation import CONVERGENCE, QUEUE, Violation, raise_first
from support.s3 import BUCKET, KEYS

SCENES = (
    "replace-backups",
    "replace-awx",
    "replace-restore",
    "apply-files-anew",
    "copy-namespace",
    "rebuild-in-backup",
    "rebuild-in-restore",
)
# They are quick, and fail no Job.
_FAULTS = (
    "kill-worker",
    "kill-playbook",
    "terminate-operator",
    "cut-connections",
    "compact-etcd",
    "answer-500",
)
_KEEP_COUNT = 2
_SCHEDULE, _GOLDEN = "timed", "golden"
_SECONDS_AT_REST = 0.4


def scenes(seed, kinds=SCENES):
    """Without end: each scene with the fault that follows it. Every kind comes once before any repeats."""
    dice = random.Random(f"comebacks {seed}")
    while True:
        for kind in dice.sample(kinds, len(kinds)):
            yield kind, Fault(dice.choice(_FAULTS), dice.randrange(1000), 0.0, 0.0)


def _next_minute():
    return time.strftime("%M %H * * *", time.gmtime(time.time() + 60))


class Comebacks:
    """Its methods raise the first Violation."""

    def __init__(self, site, bucket, note, seed, patience):
        self._site, self._bucket, self._note, self._patience = site, bucket, note, patience
        self._mover = Mover(site, random.Random(f"moves {seed}"))
        self._injector = Injector(site, spare_warm_parent=False)
        self._home = Estate(site.home, _KEEP_COUNT)
        self._copies, self._files, self._numbers = [], {}, itertools.count(1)
        self._last_second = 0
        s3 = {"bucket": BUCKET, "prefix": AWX, "endpoint": bucket.endpoint, "secret": "bucket"}
        s3["encryption"] = "none"  # so that the copies can be compared with the folders
        self._backup_spec = {"deployment_name": AWX, "s3": s3}
        self.landed, self.missed, self.actions = Counter(), Counter(), Counter()

    def open(self, kinds):
        """An AWX, as many backups as its schedule keeps, and a finished restore if a scene is about one."""
        self._put(manifest("Secret", "bucket", stringData=KEYS))
        self._put(manifest("AWX", AWX, spec={}))
        self._put(manifest("AWXBackup", _GOLDEN, spec=self._backup_spec))
        self._rest()
        if {"replace-restore", "apply-files-anew"} & set(kinds):
            self._restore()
        for _ in range(_KEEP_COUNT):
            self._back_up()
        spec = {"deployment_name": AWX, "schedule": _next_minute(), "keep_count": _KEEP_COUNT}
        self._put(
            manifest("AWXBackupSchedule", _SCHEDULE, spec=spec | {"backup": {"s3": self._backup_spec["s3"]}})
        )
        self._rest()

    def play(self, kind, fault):
        self._note(kind)
        self._set_schedule()
        getattr(self, f"_{kind.replace('-', '_')}")()
        self.actions[kind] += 1
        victim = self._injector.inject(fault)
        (self.landed if victim else self.missed)[fault.kind] += 1
        self._note(f"{fault}: {victim or 'no victim'}")
        self._rest()
        while self._copies:
            self._mover.lose(self._copies.pop().tenant)

    def close(self):
        """Backups still get their turn, and one that came back is pruned with its files."""
        self._back_up()
        self._rest()
        if not self._home.scheduled:  # the scenes were over within a minute
            self._set_schedule()
            self._site.sleep(61 - time.gmtime().tm_sec)
            self._rest()
        if not self._home.scheduled:
            raise Violation(CONVERGENCE, "the schedule has made no backup")
        self.actions.update({"scheduled backup": self._home.scheduled, "pruned backup": self._home.pruned})

    def _set_schedule(self):
        """Once for each scene. With a backup in every minute, a busy machine would never come to rest."""
        self._files[_SCHEDULE]["spec"]["schedule"] = times = _next_minute()
        self._site.patch("AWXBackupSchedule", _SCHEDULE, {"spec": {"schedule": times}})

    def _replace_backups(self):
        self._replace("AWXBackup")

    def _replace_awx(self):
        self._replace("AWX", "AWXBackupSchedule")

    def _replace_restore(self):
        self._replace("AWXRestore")

    def _apply_files_anew(self):
        """As GitOps does it, so the operator's annotations are lost too."""
        tenant = self._site.home
        live = [item for kind in ("AWXRestore", "AWXBackupSchedule", "AWX") for item in tenant.list(kind)]
        self._home.excused |= {name_of(item) for item in live if item["kind"] == "AWXRestore"}
        files = [self._files[name_of(item)] for item in live]
        self._mover.replace(tenant, live, files)

    def _copy_namespace(self):
        """The copy has volumes of its own and the same bucket. Its owner wants to keep only one backup."""
        site, items = self._site, self._snapshot()
        tenant = site.add_tenant(f"copy{next(self._numbers)}")
        shutil.copytree(site.claims, tenant.claims, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
        connection = site.get("Secret", f"{AWX}-postgres-configuration")
        tenant.databases.copy_from(site.databases, Secret(name_of(connection), secret_values(connection)))
        self._copies.append(Estate(tenant, 1, self._home))
        self._mover.bring_back(tenant, items)
        tenant.patch("AWXBackupSchedule", _SCHEDULE, {"spec": {"keep_count": 1}})

    def _rebuild_in_backup(self):
        self._rebuild("backup", self._back_up)

    def _rebuild_in_restore(self):
        before = self._home.rows
        self._rebuild("load", self._restore)
        self._home.rows += before

    def _rebuild(self, purpose, begin):
        """The namespace is saved while a pod of that purpose is starting, then lost, and brought back."""
        site = self._site
        with site.sandbox.node.hold_waiting(site.namespace, f"*-{purpose}-*", "", reason="ContainerCreating"):
            begin()
            if not site.wait_until(lambda: self._has_pod(purpose), 2 * self._patience, 0.2):
                raise_first([*self._obstacles(), Violation(QUEUE, f"no {purpose} has begun")])
            items = self._snapshot()
            self._mover.lose(site.home)
        site.create_namespace(site.namespace)
        self._mover.bring_back(site.home, items)

    def _has_pod(self, purpose):
        pending = (pod for pod in self._site.list("Pod") if pod["status"]["phase"] == "Pending")
        return any(f"-{purpose}-" in name_of(pod) for pod in pending)

    def _replace(self, *kinds):
        items = [item for item in self._snapshot() if item["kind"] in kinds]
        self._mover.replace(self._site.home, items, items)

    def _snapshot(self):
        items = self._mover.snapshot(self._site.home)
        operations = [item for item in items if item["kind"] in ("AWXBackup", "AWXRestore")]
        self._home.excused |= {name_of(item) for item in operations if not condition(item, "Ready")}
        # One that is being pruned is not saved, and nothing is left to delete its files.
        saved = {name_of(item) for item in operations if not item["spec"].get("clean_backup_on_delete")}
        self._home.forget_expired(saved)
        return items

    def _back_up(self):
        """One of the schedule's, without the wait for the next minute."""
        # No two have the same time, or either might count as the newer.
        self._site.wait_until(lambda: int(time.time()) > self._last_second and time.gmtime().tm_sec, 3)
        self._last_second = int(time.time())
        when = {SCHEDULED_AT: timestamp(datetime.fromtimestamp(self._last_second, UTC))}
        name = f"{BY_HAND}{next(self._numbers):03}"
        self._put(manifest("AWXBackup", name, {SCHEDULE_LABEL: _SCHEDULE}, when, spec=self._backup_spec))

    def _restore(self):
        name, rows = f"restore{next(self._numbers)}", self._home.rows_of(_GOLDEN)
        self._put(manifest("AWXRestore", name, spec={"deployment_name": AWX, "backup_name": _GOLDEN}))
        self._home.rows, self._home.restored = [rows], [rows]

    def _put(self, item):
        self._files[name_of(item)] = item
        self._site.client.create(item, self._site.namespace)

    def _rest(self):
        """Nothing here starts a run: the operator must get there by itself."""
        site, estates = self._site, [self._home, *self._copies]
        patience, resting = Patience(self._patience), False
        while True:
            raise_first([loss for estate in estates for loss in estate.lost_folders()])
            obstacles = sorted(self._obstacles(), key=lambda obstacle: obstacle.kind != QUEUE)
            if resting and not obstacles:
                break
            patience.bear(obstacles)
            resting = not obstacles
            site.sleep(_SECONDS_AT_REST)
        site.relay.heal()
        for estate in estates:
            raise_first(list(estate.losses(self._list_bucket)))
            estate.work(f"{estate.tenant.namespace} {next(self._numbers)}")
        self._note("at rest")

    def _obstacles(self):
        found = [obstacle for estate in (self._home, *self._copies) for obstacle in estate.obstacles()]
        if found or self._site.operator.is_idle():
            return found
        return [Violation(CONVERGENCE, "runs do not cease")]

    def _list_bucket(self):
        """The checksums of the files in each folder."""
        folders = defaultdict(dict)
        for line in self._bucket.rclone("md5sum", f"s3:{BUCKET}").splitlines():
            checksum, path = line.split(maxsplit=1)
            folders[f"{BUCKET}/{PurePath(path).parent}"][PurePath(path).name] = checksum
        return folders
