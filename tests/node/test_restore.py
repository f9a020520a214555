"""Backups and restores on real pods, with real PostgreSQL. AWX is the stand-in."""

import subprocess
from pathlib import Path

import pytest
import yaml

from awx_operator.core.objects import manifest
from node.instance import Instance
from node.lab import LAB
from node.volumes import make_claim, shell_on
from support.awx import Backup, Restore
from support.awx_cases import ALLOWED, case_inputs, compare
from support.backups import FIXTURE, saved_values
from support.deployment import NAMESPACE
from support.waiting import consistently, eventually

pytestmark = pytest.mark.node

# From the fixture's README.
FIXTURE_ROWS = {
    "select h.name from main_host h join main_inventory i on i.id = h.inventory_id"
    " where i.name = 'garden' order by 1": ["fern", "rose", "tüft"],
    "select name from main_inventory order by id": ["Demo Inventory", "garden"],
    "select stdout from main_jobevent_20240702_12 order by counter": [
        "ok: [rose]",
        "ok: [fern]",
        "ok: [tüft]",
    ],
    "select count(*) from main_jobevent": ["3"],
    "select count(*) from pg_class where relispartition and relkind = 'r'": ["16"],
    "select count(*) from pg_tables where schemaname = 'public'": ["186"],
    "select count(*), max(name) filter (where app = 'main') from django_migrations": [
        "294|0195_EE_permissions"
    ],
}
PARTITIONS = """set synchronous_commit = off;
select format('create table main_jobevent_%s partition of main_jobevent for values from (%L) to (%L)',
  n, timestamptz '2020-01-01' + n * interval '1 hour', timestamptz '2020-01-01' + (n + 1) * interval '1 hour')
from generate_series(1, 1000) n \\gexec"""
# A check that the rows passed when they were written, and no longer do: a sound dump that cannot be loaded.
POISON = """create function allowed() returns bool language sql as 'select true';
create table main_odd (n int check (allowed())); insert into main_odd values (1);
create or replace function allowed() returns bool language sql as 'select false'"""


def test_upstreams_backup_restores_anew_and_in_place_under_upstreams_crds_and_role(node, operator, awx):
    mark = node.audit_mark()
    operator.install_upstream_objects()
    make_claim(node, "vault")
    with shell_on(node, "vault") as shell:
        shell("true", upload=FIXTURE)
    secrets = {name.removeprefix("awx-demo-"): values for name, values in saved_values(FIXTURE).items()}

    for name in ("anew", "in-place"):
        restore = awx.restore(
            name, backup_pvc="vault", backup_dir=f"/backups/{FIXTURE.name}"
        ).wait_until_ready(400)
        assert restore.status["restoreComplete"] is True and awx.secrets() == secrets
        # As the README says: receptor cannot use the fixture's placeholders.
        awx.kubectl("delete", "secret", "awx-demo-receptor-ca", "awx-demo-receptor-work-signing")
        awx.wait_until_settled()
        assert {query: awx.sql(query) for query in FIXTURE_ROWS} == FIXTURE_ROWS
        assert awx.schemas() == ["public"] and awx.sql(
            "select rolcreatedb from pg_roles where rolname = user"
        ) == ["f"]
        assert awx.as_admin("/api/standin/credentials/garden-ssh/")["value"] == "fixture-credential-password"
        if name == "anew":
            awx.sql(f"delete from main_jobevent; update main_host set name = name || '!'; {PARTITIONS}")
            awx.set_secret("admin-password", password="another")
    assert [event for event in node.audit_events(mark) if event.status == 403] == []


def test_the_recorded_cases_compare_equal_and_a_restore_undoes_every_change(node, operator, tmp_path):
    operator.install()
    free = next(
        pv for pv in node.client.list("v1", "PersistentVolume") if pv["status"]["phase"] == "Available"
    )
    node.client.patch(
        "v1", "PersistentVolume", free["metadata"]["name"], None, {"spec": {"storageClassName": "slow"}}
    )
    allowed = tmp_path / "allowed.yaml"
    lists = (yaml.safe_load(path.read_text()) for path in (ALLOWED, Path(__file__).with_name(ALLOWED.name)))
    allowed.write_text(yaml.safe_dump([entry for entries in lists for entry in entries]))
    first, second = Instance(node, "awx"), Instance(node, "second")
    nightly = Backup(node.client, NAMESPACE, "nightly")

    # All at once: each waits for the one before it.
    instance, backup, restore = case_inputs("18-restore")
    node.client.create(instance, NAMESPACE)
    node.client.create(backup, NAMESPACE)
    nightly.wait_until_ready(400)
    first.wait_until_settled()
    done = compare("17-backup", NAMESPACE, node.kubeconfig, allowed)
    assert done.returncode == 0, done.stdout + done.stderr
    node.client.create(restore, NAMESPACE)
    Restore(node.client, NAMESPACE, "back").wait_until_ready(400)
    second.wait_until_settled()
    done = compare("18-restore", NAMESPACE, node.kubeconfig, allowed)
    assert done.returncode == 0, done.stdout + done.stderr
    second.kubectl("delete", "awx", "second")

    first.apply(web_replicas=2, web_manage_replicas=False).wait_until_ready()
    first.kubectl("scale", "deployment/awx-web", "--replicas=2")
    first.add_rows(1)
    rows, secrets, spec = first.fingerprint(), first.secrets(), first.get()["spec"]
    first.backup("whole", verify=True)
    queued = first.backup("queued")
    queued.wait_until_ready(300)
    assert Backup(node.client, NAMESPACE, "whole").wait_until_ready().status["verified"] is True
    assert any(event["reason"] == "Queued" for event in node.client.list("v1", "Event", NAMESPACE))

    first.sql("delete from main_jobevent; delete from main_credential")
    first.set_secret("secret-key", secret_key="another", extra="key")
    first.set_secret("admin-password", password="another")
    first.apply(web_replicas=2, web_manage_replicas=False, nginx_worker_processes=3)
    again = first.restore("again", backup_name="whole").wait_until_ready(400)
    first.wait_until_settled()
    assert (first.fingerprint(), first.secrets(), first.decrypts()) == (rows, secrets, True)
    assert spec.items() <= first.get()["spec"].items() and "nginx_worker_processes" not in first.get()["spec"]
    assert first.kubectl("get", "deployment/awx-web", "--output=jsonpath={.spec.replicas}") == "2"

    # As a tool that copies resources brings it back: a new uid and no status.
    copy = again.get("AWXRestore", "again")
    again.delete("AWXRestore", "again")
    first.sql("delete from main_jobevent")
    node.client.create(
        manifest("AWXRestore", "again", None, copy["metadata"]["annotations"], spec=copy["spec"]), NAMESPACE
    )
    assert again.wait_until_ready().status["restoreComplete"] and first.sql(
        "select count(*) from main_jobevent"
    ) == ["0"]

    with shell_on(node, "awx-backup-claim") as shell:
        before, folder = shell("ls -A").split(), nightly.status["backupDirectory"].removeprefix("/backups/")
        first.kubectl("delete", "awxbackup", "nightly", "queued", "--timeout=120s")
        assert len(before) == 4 and shell("ls -A").split() == [name for name in before if name != folder]
    assert not [name for name in nightly.names("Secret") if name.endswith("-files")]


def host_claim(node, name, prepare):
    """On a host path, to which fsGroup does not apply."""
    path = f"/run/node/volumes/{name}"
    subprocess.run(
        [
            LAB / "node-cluster",
            "enter",
            node.lab.state,
            "--",
            "sh",
            "-ec",
            f"mkdir -p {path}; {prepare} {path}",
        ],
        check=True,
    )
    body = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": path}}
    volume = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"generateName": name}}
    node.client.create(volume | {"spec": body | {"storageClassName": name}})
    make_claim(node, name, storageClassName=name)


def test_bad_input_has_a_reason_and_changes_nothing_and_a_failed_load_is_undone(node, operator, awx):
    operator.install()
    awx.apply().wait_until_ready()
    awx.sql(POISON)
    host_claim(node, "tiny", "mount -t tmpfs -o size=8k,mode=777 tmpfs")
    host_claim(node, "roots", "chmod 755")
    poisoned = awx.backup("poisoned", verify=True)
    failing = [
        (Backup(node.client, NAMESPACE, "a").create(deployment_name="absent"), "InstanceMissing", "absent"),
        (awx.backup("b", backup_pvc="absent"), "ClaimMissing", "Claim absent"),
        (awx.backup("c", backup_pvc="tiny", clean_backup_on_delete=True), "VolumeFull", "Claim tiny is full"),
        (awx.backup("d", backup_pvc="roots"), "JobFailed", "User 26 cannot write to claim roots"),
    ]
    for backup, reason, words in failing:
        backup.wait_for("Stalled", reason, words, timeout=300)
        assert "backupDirectory" not in backup.status
        awx.kubectl("delete", "awxbackup", backup.name, "--timeout=120s")
    poisoned.wait_for("Stalled", "VerificationFailed", "main_odd")

    awx.sql("drop table main_odd")
    awx.add_rows(1)
    awx.set_secret("admin-password", note="newer than the backup")
    rows, secrets, pods = (
        awx.fingerprint(),
        awx.secrets(),
        awx.kubectl("get", "deployments", "-ojsonpath={..generation}"),
    )
    with shell_on(node, "awx-demo-backup-claim") as shell:
        shell(
            "for name in cut newer; do cp -r tower-* $name; done;"
            "rm cut/manifest.yml; truncate -s -20 cut/tower.db;"
            "sed -i 's/^awx_version:.*/awx_version: 25.0.0/' newer/manifest.yml"
        )
    poisoned.put_secret("another-key", {"secret_key": "another"})
    on_claim = {"backup_pvc": "awx-demo-backup-claim"}
    refused = {
        "BackupMissing": {"backup_name": "absent"},
        "ClaimMissing": {"backup_pvc": "absent", "backup_dir": "x"},
        "BackupMissing ": on_claim | {"backup_dir": "/backups/absent"},
        "InvalidSpec": on_claim | {"backup_dir": "/backups/../etc"},
        "BackupDamaged": on_claim | {"backup_dir": "cut"},
        "BackupTooNew": on_claim | {"backup_dir": "newer"},
        "WrongKey": {"backup_name": "poisoned", "spec_overrides": {"secret_key_secret": "another-key"}},
        "SecretMissing": {"backup_name": "poisoned", "spec_overrides": {"bundle_cacert_secret": "absent"}},
    }
    restores = {reason: awx.restore(f"bad-{n}", **spec) for n, (reason, spec) in enumerate(refused.items())}
    for reason, restore in restores.items():
        restore.wait_for("Stalled", reason.strip())
    assert awx.kubectl("get", "deployments", "-ojsonpath={..generation}") == pods
    awx.kubectl("delete", "awxrestores", "--all")

    failed = awx.restore("fails", backup_name="poisoned")
    assert "main_odd" in failed.wait_for("Stalled", "JobFailed", "The database is as it was", timeout=300)
    awx.wait_until_settled()
    assert (awx.fingerprint(), awx.secrets(), awx.schemas(), awx.decrypts()) == (
        rows,
        secrets,
        ["public"],
        True,
    )
    consistently(lambda: not failed.get("ConfigMap", "awx-demo-operation"), duration=12, interval=0.5)

    # Deleted in the middle of its load.
    awx.add_rows(200)
    awx.backup("large").wait_until_ready(300)
    awx.sql("delete from main_jobevent where id % 2 = 0")
    rows = awx.fingerprint()
    awx.restore("given-up", backup_name="large")
    eventually(lambda: any(name.startswith("awx_restore") for name in awx.schemas()), timeout=300)
    awx.kubectl("delete", "awxrestore", "given-up", "--cascade=foreground")
    awx.wait_until_settled()
    assert (awx.fingerprint(), awx.secrets(), awx.schemas(), awx.decrypts()) == (
        rows,
        secrets,
        ["public"],
        True,
    )
