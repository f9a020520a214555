"""The last release is stopped in each phase, and this code finishes its work. The node is simulated."""

import io
import os
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from awx_operator.core.objects import manifest
from kube_sandbox.process import OperatorProcess
from support.awx import EXTERNAL_DATABASE, OPERATOR, PATIENCE, Awx, Backup, Restore, writes
from support.backups import FOLDER, restore_in_place
from support.paths import ROOT
from support.waiting import eventually

RELEASE = "fb1274f"
OLDER_SERVER = EXTERNAL_DATABASE | {"host": "demo-postgres-13", "type": "managed"}


class Site:
    """Each story is a generator: the release takes it to its `yield`, and this code to its end."""

    def __init__(self, sandbox):
        self.sandbox, self.holds = sandbox, ExitStack()
        self.awx = Awx(sandbox.client, sandbox.create_namespace()).with_placeholder_keys()

    def hold(self, pattern):
        return self.holds.enter_context(self.sandbox.node.hold_running(self.awx.namespace, pattern))

    def await_phase(self, phase):
        def stored():
            return (self.awx.get("ConfigMap", "demo-operation") or {"data": {}})["data"].get("phase")

        eventually(lambda: stored() == phase, PATIENCE)

    def await_end(self):
        eventually(lambda: not self.awx.get("ConfigMap", "demo-operation"), PATIENCE)
        eventually(lambda: any("-task-" in name for name in self.awx.names("Pod")), PATIENCE)
        self.awx.wait_until_ready()

    def at_rest(self):
        awx = self.awx.create().wait_until_ready()
        made = Backup(awx.client, awx.namespace, "made").create(deployment_name="demo").wait_until_ready()
        before = awx.templates(), awx.secret("demo-secret-key"), made.status["backupDirectory"]
        yield
        mark = self.sandbox.audit_mark()
        eventually(lambda: awx.get("Secret", "demo-key-in-use"), PATIENCE)
        made.change(no_log=False).wait_until_ready()
        assert (
            awx.wait_until_ready().templates(),
            awx.secret("demo-secret-key"),
            made.status["backupDirectory"],
        ) == before
        assert [write for write in writes(self.sandbox, mark, awx.namespace) if "jobs" in write] == []

    def backing_up(self):
        awx = self.awx.create().wait_until_ready()
        self.hold("first-backup-*")
        first, second = (Backup(awx.client, awx.namespace, name) for name in ("first", "second"))
        first.create(deployment_name="demo").wait_for("Reconciling", "BackingUp")
        second.create(deployment_name="demo").wait_for("Reconciling", "Queued")
        yield
        assert first.wait_until_ready().status["completionTime"] and second.wait_until_ready()
        self.await_end()

    def migrating(self):
        self.hold("demo-migration-*")
        self.awx.create().wait_for("Reconciling", "Migrating", "Job demo-migration")
        yield
        self.await_end()
        assert [name for name in self.awx.names("Job") if "migration" in name] == ["demo-migration-24.6.1"]

    def restoring(self, phase):
        awx = self.awx.create().wait_until_ready()
        key, web = awx.secret("demo-secret-key"), next(name for name in awx.names("Pod") if "-web-" in name)
        awx.patch("Pod", web, {"metadata": {"finalizers": ["example.org/slow"] * (phase == "stopping")}})
        load = self.hold("back-load-*")
        for job in ("finish", "undo"):
            self.hold(f"demo-{job}-restore-*")
        restore = restore_in_place(awx)
        self.await_phase("stopping" if phase == "stopping" else "loading")
        if phase == "switching":  # which this refusal cuts short, after the key is replaced
            frozen = awx.patch("Secret", "demo-admin-password", {"immutable": True})
        if phase in ("switching", "switched"):
            load.release()
        if phase == "undoing":
            awx.delete("AWXRestore", "back")
        self.await_phase(phase)
        yield
        if phase == "stopping":
            awx.patch("Pod", web, {"metadata": {"finalizers": None}})
        if phase == "switching":
            awx.delete("Secret", "demo-admin-password")
            awx.client.create(manifest("Secret", "demo-admin-password", data=frozen["data"]), awx.namespace)
        assert phase == "undoing" or restore.wait_until_ready().status["restoreComplete"]
        self.await_end()
        assert awx.secret("demo-secret-key") == (key if phase == "undoing" else {"secret_key": "saved-key"})
        if phase != "undoing":
            awx.delete("AWXRestore", "back")
            again = Restore(awx.client, awx.namespace, "back")
            again.create(deployment_name="demo", backup_pvc="vault", backup_dir=FOLDER).wait_for(
                "Stalled", "AlreadyRestored"
            )

    def upgrading(self, phase):
        awx, claim = (
            self.awx,
            {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
        )
        awx.client.create(
            manifest("PersistentVolumeClaim", "postgres-13-demo-postgres-13-0", spec=claim), awx.namespace
        )
        awx.put_secret("demo-secret-key", {"secret_key": "the-old-key"})
        # The operator does not write a Secret of the user's, and so stays at `copied`.
        secret = "demo-postgres-configuration" if phase == "copying" else "mine"
        awx.put_secret(secret, OLDER_SERVER)
        if phase == "copying":
            self.hold("demo-upgrade-database-*")
            awx.create().wait_for("Reconciling", "UpgradingDatabase", "Job demo-upgrade")
        else:
            awx.create(postgres_configuration_secret=secret).wait_for("Stalled", "SecretInvalid", "set host")
        assert awx.get("ConfigMap", "demo-operator-state")["data"]["upgrade"] == phase
        yield
        if phase == "copied":
            awx.put_secret(secret, OLDER_SERVER | {"host": "demo-postgres-15"})
        assert awx.wait_until_ready().status["upgradedPostgresVersion"] == "15"
        assert (awx.names("StatefulSet"), awx.secret(secret)["host"]) == (
            ["demo-postgres-15"],
            "demo-postgres-15",
        )
        self.await_end()


STORIES = [
    (Site.at_rest,),
    (Site.backing_up,),
    (Site.migrating,),
    *((Site.restoring, phase) for phase in ("stopping", "loading", "switching", "switched", "undoing")),
    *((Site.upgrading, phase) for phase in ("copying", "copied")),
]


@pytest.fixture
def release(tmp_path):
    parts = ["operator", "roles", "playbooks", "watches.yaml"]
    archive = subprocess.run(["git", "archive", RELEASE, *parts], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs a clone that has commit {RELEASE}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.mark.slow
@pytest.mark.timeout(1500)
def test_what_the_release_began_is_finished(sandbox, crds, release):
    sites = [Site(sandbox) for _ in STORIES]
    stories = [story(site, *arguments) for site, (story, *arguments) in zip(sites, STORIES, strict=True)]
    env = {"WATCH_NAMESPACE": ",".join(site.awx.namespace for site in sites)}
    sources = [release / "operator", ROOT / "operator"]
    for source in sources:
        process = OperatorProcess(
            OPERATOR, kubeconfig=sandbox.kubeconfig, env=env | {"PYTHONPATH": os.fspath(source)}
        )
        # The release takes a few at a time, so that each wait is short.
        with process, ThreadPoolExecutor(3 if source == sources[0] else len(stories)) as pool:
            process.wait_until_ready()
            list(pool.map(lambda story: next(story, None), stories))
        if source == sources[0]:
            assert not sites[0].awx.get("Secret", "demo-key-in-use"), "this was not the release"
        for site in sites:
            site.holds.close()
