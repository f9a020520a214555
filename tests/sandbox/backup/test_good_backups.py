"""A backup that is called good can be restored. The Jobs' commands run against a real PostgreSQL."""

import shutil
import subprocess
import time

import pytest
import yaml

from awx_operator.core.findings import Stalled
from awx_operator.spec.backup import BackupSpec
from support.awx_offline import parse
from support.backups import FIXTURE, FOLDER, Operation, refusal, succeeded
from support.postgres import BINARIES, newest_client

KEY = "fixture-secret-key-not-a-real-secret"
LATER = int(time.time()) + 86400
RELATED = """
create table main_run (id serial primary key);
create table main_target (id serial primary key, last_run int references main_run);
insert into main_run default values;
insert into main_target (last_run) values (1);
"""


def report(pod):
    return dict(line.split("=", 1) for line in succeeded(pod).said.splitlines())


@pytest.fixture(scope="module")
def real_awx(shared, server):
    """The database of a real AWX 24.6.1."""
    connection = server.new_database()
    env = {"PGHOST": str(server.folder), "PGPORT": server.port, "PGUSER": connection["username"]}
    command = [BINARIES.parent / "pg_restore", "--dbname=", "--no-owner", FIXTURE / "tower.db"]
    subprocess.run(command, env=env | {"PGDATABASE": connection["database"]}, check=True)
    return connection


def test_a_backup_whose_key_does_not_open_its_credentials_is_kept_and_says_so(real_awx, volume):
    pod = Operation(volume, real_awx).backup(key="edited-in-place", now=LATER)
    said = report(pod)
    assert said["flaw"].startswith("WrongKey: ") and "id 3" in said["flaw"]
    folder = volume / said["folder"].removeprefix("/backups/")
    assert yaml.safe_load((folder / "manifest.yml").read_text())["flaw"] == said["flaw"]
    assert not (folder / "secret_key").exists() and "edited" not in pod.done.stdout + pod.done.stderr


@pytest.mark.skipif(not shutil.which("busybox"), reason="needs Debian's busybox package")
def test_an_alpine_image_judges_a_backup_in_the_same_way(real_awx, volume, tmp_path):
    """Simulated: Alpine's tools are BusyBox's, beside bash."""
    tools = tmp_path / "busybox"
    tools.mkdir()
    subprocess.run(["busybox", "--install", "-s", tools], check=True)
    flaws = [
        report(Operation(volume, real_awx, programs=tools).backup(key=key, now=now)).get("flaw", "")
        for key, now in [(KEY, LATER), ("another", LATER), (KEY, 0)]
    ]
    assert [flaw.partition(":")[0] for flaw in flaws] == ["", "WrongKey", "SchemaIncomplete"]


def test_one_credential_under_another_key_is_enough(server, real_awx, database, volume):
    inputs = server.sql("select inputs from main_credential where id = 3", real_awx)
    server.sql("create table main_credential (id int, inputs jsonb)", database)
    server.sql("insert into main_credential values (3, :'inputs')", database, inputs=inputs)
    assert "flaw" not in report(Operation(volume, database).backup(key=f"{KEY}\n"))
    server.sql("insert into main_credential values (7, :'inputs')", database, inputs=inputs)
    assert report(Operation(volume, database).backup(key=KEY))["flaw"].count("id 7") == 1


def test_a_migration_between_the_jobs_creation_and_the_dump_is_a_flaw(server, database, volume):
    server.sql("alter table django_migrations add applied timestamptz default '2024-07-02 11:59Z'", database)
    assert "flaw" not in report(Operation(volume, database).backup())
    server.sql("insert into django_migrations values (9, 'main', '0196_x', '2024-07-02 12:01Z')", database)
    assert report(Operation(volume, database).backup())["flaw"].startswith("SchemaIncomplete: ")


@pytest.mark.parametrize(
    ("suffix", "said"),
    [
        ("--exclude-table-data main_run", "the rows of main_run, to which main_target refers"),
        ("--exclude-table-d='*_r?n'", "the rows of main_run"),
        ("-T main_target", "table main_target"),
        ("--exclude-table-data 'main_target_*'", "the value of sequence main_target_id_seq"),
        ("--section=pre-data --section=data", "the keys of"),
        ("-t 'main_*' -t 'django_*'", "which main_run needs"),
        ("-s", "the rows of django_migrations"),
        ("--data-only", "table django_migrations"),
        ("--binary-up", "pg_upgrade"),
        ("--jobs=2", "parallel backup"),
        ("--no-such-option", "unrecognized option"),
        ("--inserts", "--inserts"),
    ],
)
def test_options_that_spoil_the_dump_are_refused_by_what_they_do(server, database, volume, suffix, said):
    server.sql(f"{RELATED} alter table main_run add mood mood", database)
    message = refusal(Operation(volume, database, pg_dump_suffix=suffix).backup())
    assert "pg_dump_suffix" in message and said in message and not list(volume.iterdir())


@pytest.mark.parametrize(
    "suffix",
    [
        "--exclude-table-data main_job",
        "--exclude-table-data 'main_jobevent*' --exclude-table-data=public.main_job*",
        "-Tdjango_*",
        "--exclude-table MAIN_UNIFIEDJOB",
    ],
)
def test_the_well_known_mistakes_are_refused_in_the_spec(suffix):
    with pytest.raises(Stalled, match=r"^pg_dump_suffix: .* cannot be restored"):
        parse("b", BackupSpec, deployment_name="demo", pg_dump_suffix=suffix)
    parse("b", BackupSpec, deployment_name="demo", pg_dump_suffix="-T 'reports.*' -N main_job -T")


@pytest.mark.slow
@pytest.mark.parametrize(
    "suffix",
    ["--exclude-table-data 'main_jobevent*'", "--exclude-table-data '*event*'", "-T 'main_jobevent_2*'"],
)
def test_a_real_awx_can_be_saved_without_its_events(server, real_awx, volume, suffix):
    said = report(Operation(volume, real_awx, pg_dump_suffix=suffix).backup(key=KEY, now=LATER))
    target = server.new_database()
    succeeded(Operation(volume, target).load(said["folder"]))
    assert "flaw" not in said and server.sql("select count(*) from main_jobevent", target) == "0"


@pytest.mark.slow
def test_a_client_newer_than_the_server_is_a_flaw_and_its_dump_still_loads(server, database, volume):
    newest = {"programs": newest_client()}
    flaw = report(Operation(volume, database, **newest).backup())["flaw"]
    assert flaw.startswith("ClientTooNew: ") and "PostgreSQL 15" in flaw
    (volume / FOLDER.removeprefix("/backups/") / "manifest.yml").unlink()  # as upstream makes them
    said = refusal(Operation(volume).check())
    assert said.startswith("[ClientTooOld]") and said.endswith("PostgreSQL 18\n")

    server.sql("delete from main_event", database)
    restore = Operation(volume, database, **newest)
    succeeded(restore.check())
    succeeded(restore.load())
    assert server.sql("table main_lines", database) == "tüft"
    dump = volume / FOLDER.removeprefix("/backups/") / "tower.db"
    dump.write_bytes(dump.read_bytes()[:-20])
    assert "could not read from input file" in refusal(restore.load())


@pytest.mark.slow
def test_verification_restores_only_what_a_restore_would(server, database, volume):
    """The extension is simulated, by renaming one in the catalog to a name that no server has."""
    server.sql(
        "create extension tcn; update pg_extension set extname = 'absent' where extname = 'tcn'",
        database | {"username": "postgres"},
    )
    assert report(Operation(volume, database, verify=True).backup())["verification"] == "passed"
