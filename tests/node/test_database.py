"""A managed database that moves to a newer PostgreSQL, and an AWX that loses its database or its capacity."""

import hashlib
import re
import time

import pytest
import yaml

from awx_operator.core.objects import condition, manifest, name_of
from node.external_database import LOGIN, ExternalDatabase
from node.real_awx import RealAwx, needs_real_awx, serve_playbook
from support.awx import Awx
from support.backups import FIXTURE, saved_values
from support.paths import ROOT
from support.waiting import consistently, eventually

pytestmark = [pytest.mark.node, pytest.mark.timeout(3600)]

QUICK = {"extra_settings": [{"setting": "STANDIN_MIGRATION_SECONDS", "value": 0}]}
# Only PostgreSQL 15 takes this row, so the copy fails when it is well under way.
PLANT = """create table planted (n int check (current_setting('server_version_num')::int < 160000));
    insert into planted values (1)"""
CHECKS = """grep -ls "awx-operator's health chec[k]" /proc/[0-9]*/cmdline | wc -l"""


def shows(awx, kind, reason=None, saying="", within=60, status="True"):
    def holds():
        found = condition(awx.get(), kind, status)
        assert found and reason in (None, found["reason"]), awx.get()["status"]["conditions"]
        assert saying in found.get("message", ""), found
        return found

    start = time.monotonic()
    found = eventually(holds, timeout=within, interval=0.5)
    print(
        f"{kind}={status} after {time.monotonic() - start:.0f} s: {found['reason']}: {found.get('message')}"
    )


def annotate(awx, key, value):
    awx.kubectl("annotate", "--overwrite", "awx", awx.name, f"awx.ansible.com/{key}={value}")


def names(awx, kind):
    return set(awx.kubectl("get", kind, "--output=jsonpath={.items[*].metadata.name}").split())


def move(awx, major):
    start = time.monotonic()
    annotate(awx, "postgres-version", major)
    eventually(lambda: awx.get()["status"].get("upgradedPostgresVersion") == str(major), 900, 1)
    awx.database_pod = f"{awx.name}-postgres-{major}-0"
    awx.wait_until_settled()
    print(f"On PostgreSQL {major} after {time.monotonic() - start:.0f} s")
    assert awx.sql("show server_version")[0].startswith(f"{major}.")
    assert names(awx, "statefulsets") == {f"{awx.name}-postgres-{major}"}


def in_task(awx, script):
    return awx.kubectl(
        "exec", f"deployment/{awx.name}-task", "-c", f"{awx.name}-task", "--", "sh", "-c", script
    )


def lose_and_regain_capacity(awx):
    awx.sql("update main_instance set enabled = false")
    shows(awx, "Ready", "NoCapacity", "is disabled in AWX", status="False")
    awx.sql("update main_instance set enabled = true")
    shows(awx, "Ready")


def stop_and_start_the_dispatcher(awx, program):
    control = "supervisorctl -c /etc/supervisord_task.conf"
    in_task(awx, f"{control} stop {program}")
    shows(awx, "Ready", "NoCapacity", "dispatcher", status="False")
    in_task(awx, f"{control} start {program}")
    shows(awx, "Ready")


def test_a_move_goes_back_when_the_copy_fails_and_otherwise_keeps_every_row(lab, node, operator, awx):
    """Under upstream's CRDs and Role."""
    lab.add_postgres(16), lab.add_postgres(18)
    operator.install_upstream_objects()
    awx.apply(**QUICK).wait_until_ready().add_rows(megabytes=20)
    awx.sql(PLANT)
    rows = awx.fingerprint()

    annotate(awx, "postgres-version", 16)
    shows(awx, "Stalled", "PostgresUpgradeFailed", within=600)
    said = awx.kubectl("events", "--types=Warning", f"--for=awx/{awx.name}")
    assert "planted" in said and "AWX stays on awx-demo-postgres-15" in said
    eventually(lambda: not any("postgres-16" in name for name in names(awx, "statefulsets,pvc")), 90, 1)
    assert awx.decrypts() and awx.fingerprint() == rows

    awx.sql("drop table planted")
    annotate(awx, "retry", "1")
    for major in (16, 18):
        move(awx, major)
        assert awx.decrypts() and awx.fingerprint() == rows
    assert awx.secret("postgres-configuration")["host"] == "awx-demo-postgres-18"
    assert {f"postgres-{n}-awx-demo-postgres-{n}-0" for n in (15, 16, 18)} <= names(awx, "pvc")

    # As a tool that keeps the cluster in step with git would.
    awx.kubectl("annotate", "awx", awx.name, "awx.ansible.com/postgres-version-")
    awx.set_secret("postgres-configuration", host="awx-demo-postgres-15")
    eventually(lambda: not condition(awx.get(), "Ready"))
    job = awx.wait_until_settled().create("../standin/jobs", seconds=0)
    assert awx.sql(f"select count(*) from main_unifiedjob where id = {job}") == ["1"]
    assert names(awx, "statefulsets") == {"awx-demo-postgres-18"}

    node.follow_manual("how-to/database.md", "Go back to the old claim")
    awx.database_pod = "awx-demo-postgres-16-0"
    assert awx.wait_until_settled().decrypts() and awx.fingerprint() == rows
    assert awx.sql(f"select count(*) from main_unifiedjob where id = {job}") == ["0"]


def test_the_loss_of_an_external_database_or_of_capacity_shows_and_heals(lab, node, operator, awx):
    """On the manual's recipe. CloudNativePG is simulated by a Secret with the keys that its source gives."""
    operator.install()
    server = ExternalDatabase(node, lab.add_postgres(16))
    section = (ROOT / "docs/how-to/database.md").read_text().partition("# Use CloudNativePG\n")[2]
    cluster, resource = yaml.safe_load_all(re.search(r"```yaml\n(.*?)```", section, re.DOTALL)[1])
    login = cluster["spec"]["bootstrap"]["initdb"]
    values = {key: LOGIN[key] for key in ("host", "port", "password")}
    values |= {"username": login["owner"], "user": login["owner"], "dbname": login["database"]}
    secret = manifest("Secret", f"{name_of(cluster)}-app", type="kubernetes.io/basic-auth", stringData=values)
    node.client.create(secret, awx.namespace)
    awx.apply(**resource["spec"], **QUICK).wait_until_ready().database_pod = server.database_pod
    assert awx.get()["status"]["postgresVersion"] == "16"

    time.sleep(15)
    runs = len(operator.logs("Run started"))
    server.administer("alter database awx connection limit 0")  # for one look or two
    time.sleep(11)
    server.administer("alter database awx connection limit -1")
    consistently(lambda: condition(awx.get(), "Ready"), 60, 1)
    assert len(operator.logs("Run started")) == runs

    node.kubectl("delete", "pod", name_of(operator.leader()))
    operator.wait()
    consistently(lambda: condition(awx.get(), "Ready"), 15, 0.5)
    assert in_task(awx, CHECKS).strip() == "1", "the check of the operator that has gone must end"

    lose_and_regain_capacity(awx)
    stop_and_start_the_dispatcher(awx, "daemons")
    # Frozen, it refuses nothing, and no container of AWX stops.
    server.signal("SIGSTOP")
    shows(awx, "Stalled", "DatabaseUnreachable")
    server.signal("SIGCONT")
    shows(awx, "Ready")
    server.administer(
        "alter role awx nologin; select pg_terminate_backend(pid) from pg_stat_activity where usename = 'awx'"
    )
    shows(awx, "Stalled", "DatabaseUnreachable", "not permitted to log in")
    server.administer("alter role awx login")
    shows(awx, "Ready", within=300)


def test_a_planned_restart_is_no_stall_and_a_filling_volume_is_told(lab, node, operator, awx):
    operator.install()
    # The lab's volumes have no size of their own, so the claim gets one in memory.
    folder = "/run/small-volume"
    lab.inside("sh", "-c", f"mkdir -p {folder} && mount -t tmpfs -o size=400m,mode=777 tmpfs {folder}")
    body = {"accessModes": ["ReadWriteOnce"], "storageClassName": "small", "capacity": {"storage": "8Gi"}}
    volume = manifest(
        "PersistentVolume", f"small-{int(time.time())}", spec=body | {"hostPath": {"path": folder}}
    )
    node.client.create(volume)
    spec = QUICK | {"postgres_storage_class": "small", "postgres_data_volume_init": True}
    awx.apply(**spec).wait_until_ready()
    for change in (
        lambda: awx.apply(**spec, postgres_extra_args=["-c", "work_mem=8MB"]),
        lambda: annotate(awx, "rotate-database-password", "1"),
    ):
        change()
        eventually(lambda: not condition(awx.get(), "Ready"))
        awx.wait_until_ready()
    consistently(lambda: not operator.logs("Stalled"), 45, 5)

    assert not condition(awx.get(), "VolumeFilling")
    lab.inside(
        "sh", "-c", f"fallocate -l $(($(df --output=avail -m {folder} | tail -1) - 50))M {folder}/filler"
    )
    shows(awx, "VolumeFilling", saying="85% full", within=330)
    assert "Raise postgres_storage_requirements" in awx.kubectl("events", "--types=Warning")
    assert condition(awx.get(), "Ready")
    lab.inside("rm", f"{folder}/filler")
    node.kubectl("delete", "pod", name_of(operator.leader()))  # which saves five minutes
    shows(awx, "VolumeFilling", "HasRoom", status="False", within=120)


@needs_real_awx
def test_real_awx_runs_jobs_on_each_version_and_tells_when_it_cannot(lab, node, operator):
    lab.add_postgres(18)
    operator.install()
    repository, awx = serve_playbook(node), RealAwx(node)
    # Copying an old database saves the minutes of a first migration. The usual pg_dump cannot read this one.
    ExternalDatabase(node, lab.add_postgres(16)).load(FIXTURE / "tower.db")
    resource, saved = Awx(node.client, awx.namespace, awx.name), saved_values(FIXTURE)
    resource.put_secret(f"{awx.name}-old-postgres-configuration", LOGIN)
    for name in (f"{awx.name}-secret-key", f"{awx.name}-admin-password"):
        resource.put_secret(name, saved[name])
    awx.apply().wait_until_ready().add_template(repository, "token")
    for major in (16, 18):
        move(awx, major)
        assert hashlib.sha256(b"token").hexdigest() in awx.wait_for_success(awx.launch())
    assert not operator.logs("Stalled")

    lose_and_regain_capacity(awx)
    stop_and_start_the_dispatcher(awx, "tower-processes:dispatcher")
    awx.kubectl("exec", awx.database_pod, "--", "psql", "-c", "alter role awx nologin")
    shows(awx, "Ready", status="False")
    shows(awx, "Stalled", "DatabaseUnreachable", within=120)
    awx.kubectl("exec", awx.database_pod, "--", "psql", "-c", "alter role awx login")
    shows(awx, "Ready", within=400)
    awx.wait_for_success(awx.launch())
