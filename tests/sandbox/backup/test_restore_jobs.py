"""The commands that load a dump and settle a restore, on a real PostgreSQL, without CREATEDB."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from awx_operator.archive.restore_checks import check_key
from awx_operator.core.findings import Stalled
from awx_operator.manifests.backup_files import Snapshot
from awx_operator.manifests.operation_jobs import Loading
from support.awx_containers import Pod, write_program
from support.awx_offline import secret
from support.backups import CATALOG, DATA, FIXTURE, FOLDER, Operation, refusal, succeeded
from support.postgres import BINARIES
from support.waiting import eventually

LINES = "select string_agg(line, ' ' order by id) from main_event"
PARTITIONS = """
select format('create table main_event_%s partition of main_event for values from (%s) to (%s)',
  n, n, n + 1) from generate_series(2, 1000) n \\gexec"""


@pytest.fixture
def changed(server, database, volume):
    """A database that has moved on since its backup."""
    succeeded(Operation(volume, database).backup())
    server.sql("insert into main_event (hour, line) values (1, 'later')", database)
    return database


def test_upstreams_backup_restores_into_an_empty_database_and_over_itself(shared, server, volume):
    shutil.copytree(FIXTURE, volume / FIXTURE.name)
    folder, database = f"/backups/{FIXTURE.name}", server.new_database()
    checked = succeeded(Operation(volume).check(folder))
    key = Snapshot.read(checked.offered).secrets["secretKeySecret"].values["secret_key"].decode()
    assert checked.facts.samples
    check_key(secret("right", {"secret_key": f"{key}\n"}), checked.facts)
    with pytest.raises(Stalled, match="Secret other decrypts none"):
        check_key(secret("other", {"secret_key": "another"}), checked.facts)

    for _ in range(2):
        restore = Operation(volume, database)
        succeeded(restore.load(folder))
        restore.settle(undo=False)
        assert server.sql("select count(*) from main_jobevent", database) == "3"
        assert server.sql("select count(*) from pg_tables where tableowner = current_user", database) == "186"
        server.sql("delete from main_jobevent", database)


def test_a_thousand_partitions_are_set_aside_put_back_and_dropped(server, changed, volume):
    server.sql(f"set synchronous_commit = off; {PARTITIONS}", changed)
    before, restore = server.sql(CATALOG, changed), Operation(volume, changed)
    pod = restore.load_pod()
    with ThreadPoolExecutor() as pool:
        killed = pool.submit(pod.run)
        moved = "select count(*) > 0 from pg_tables where schemaname like '%moving'"
        eventually(lambda: server.sql(moved, changed) == "t", interval=0)
        pod.kill()
    assert killed.result().returncode < 0
    succeeded(restore.load())
    assert server.sql(LINES, changed) == "tüft"

    restore.settle(undo=True)
    assert (server.sql(CATALOG, changed), server.sql(LINES, changed)) == (before, "tüft later")
    succeeded(restore.load())
    restore.settle(undo=False)
    assert server.sql("select count(*) from pg_tables where tableowner = current_user", changed) == "3"


def killed_at(folder, call):
    """Programs whose nth call, of psql or pg_restore, does its work and then has the whole pod killed."""
    (folder / "calls").write_text("")
    for program in ("psql", "pg_restore"):
        count = f'echo >>{folder}/calls; [ "$(wc -l <{folder}/calls)" != {call} ] || kill -9 0'
        write_program(folder, program, f'{BINARIES.parent / program} "$@"; status=$?; {count}; exit $status')


@pytest.mark.slow
def test_a_kill_after_any_statement_of_a_load_or_an_undo_loses_nothing(server, changed, volume, tmp_path):
    before, restore = server.sql(CATALOG, changed), Operation(volume, changed)
    undo = Pod(restore.jobs.settling(restore.uid, "public", undo=True), restore.secrets, programs=tmp_path)
    for call in range(1, 50):
        killed_at(tmp_path, call)
        restore.programs = tmp_path
        ended = restore.load().done.returncode
        restore.programs = None
        if call % 2:  # A second pod goes on; otherwise the restore is given up.
            succeeded(restore.load())
            assert server.sql(LINES, changed) == "tüft"
        killed_at(tmp_path, (call + 1) // 2)
        undo.run()
        restore.settle(undo=True)
        assert (server.sql(CATALOG, changed), server.sql(LINES, changed)) == (before, "tüft later"), call
        if ended == 0:
            break
    assert 8 < call < 49


def test_a_load_that_fails_half_way_is_named_and_undone(server, changed, volume):
    before, restore = server.sql(CATALOG, changed), Operation(volume, changed)
    dump = volume / FOLDER.removeprefix("/backups/") / "tower.db"
    dump.write_bytes(dump.read_bytes()[:-20])
    assert "[JobFailed] pg_restore: error: could not read from input file" in refusal(restore.load())
    restore.settle(undo=True)
    assert (server.sql(CATALOG, changed), server.sql(LINES, changed)) == (before, "tüft later")


def test_what_is_not_awxs_survives_a_restore(server, changed, volume):
    server.sql("create table notes (id serial, text text); insert into notes (text) values ('mine')", changed)
    server.sql("create table main_newer ()", changed)
    restore = Operation(volume, changed)
    succeeded(restore.load())
    restore.settle(undo=False)
    assert server.sql("select text, to_regclass('main_newer') from notes", changed) == "mine|"
    assert "awx_restore" not in server.sql(CATALOG, changed)


def test_an_awx_in_another_schema_is_restored_there_or_refused(server, volume):
    source, target = server.new_database(), server.new_database()
    own_schema = 'alter role current_user set search_path = "my awx"'
    server.sql(f'create schema "my awx"; {own_schema}; set search_path = "my awx"; {DATA}', source)
    succeeded(Operation(volume, source).backup())
    restore = Operation(volume, target)
    assert succeeded(restore.check()).facts.schema == "my awx"
    assert "not in the search_path" in refusal(restore.load(schema="my awx"))
    server.sql(own_schema, target)
    succeeded(restore.load(schema="my awx"))
    assert server.sql(LINES, target) == "tüft"


def test_a_database_that_something_else_uses_is_taken_only_by_force(server, changed, volume):
    env = {"PGHOST": str(server.folder), "PGPORT": server.port, "PGUSER": changed["username"]}
    env |= {"PGDATABASE": changed["database"], "PATH": os.environ["PATH"]}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([BINARIES.parent / "psql", "-XAt"], env=env, **pipes) as other:
        print("begin; lock main_event;", file=other.stdin, flush=True)
        assert [other.stdout.readline() for _ in range(2)] == ["BEGIN\n", "LOCK TABLE\n"]
        restore = Operation(volume, changed)
        assert "[DatabaseInUse]" in refusal(restore.load(may_end_sessions=False))
        succeeded(restore.load())
    assert server.sql(LINES, changed) == "tüft"


def test_the_database_itself_knows_the_restores_that_have_overwritten_it(server, changed, volume):
    def applied(fingerprint):
        restore = Operation(volume, changed)
        restore.fingerprint = fingerprint
        return restore

    for fingerprint, undo in [("monday", True), ("monday", False), ("day", False)]:
        restore = applied(fingerprint)
        succeeded(restore.load())
        succeeded(restore.probe())
        restore.settle(undo=undo)
    server.sql("insert into main_event (hour, line) values (1, 'newest')", changed)
    for again in (applied("monday").probe(), applied("monday").load(), applied("day").load()):
        assert "[AlreadyRestored]" in refusal(again)
    assert server.sql(LINES, changed) == "tüft newest"


def test_an_image_that_lacks_the_backups_migrations_is_refused(volume, tmp_path):
    migrations = tmp_path / "venv/awx/lib/python3.11/site-packages/awx/main/migrations"
    migrations.mkdir(parents=True)
    (migrations / "0194_alter.py").touch()
    restore = Operation(volume)
    job = restore.jobs.probe("awx:x", Loading("", "0195", "x", may_end_sessions=True))
    pod = Pod(job, restore.secrets, volumes={"/var/lib/awx/venv": tmp_path / "venv"}, without=["probe"])
    assert pod.run().returncode == 65 and "[BackupTooNew] The backup is at migration 0195" in pod.said
    (migrations / "0195_EE.py").touch()
    assert pod.run().returncode == 0


def test_grants_come_back_and_a_view_from_outside_is_not_lost_unasked(server, database, volume):
    server.sql("create role reader; create role leaver")
    grants = "grant select on main_event to reader; grant select on main_lines to leaver"
    server.sql(f"{grants}; create schema reports; create view reports.lines as table main_event", database)
    succeeded(Operation(volume, database).backup())
    restore = Operation(volume, database)
    assert succeeded(restore.check()).facts.other_schemas == ["reports"]
    assert "would be lost: reports.lines" in refusal(restore.probe())

    server.sql("drop view reports.lines; revoke all on main_lines from leaver", database)
    server.sql("drop role leaver")
    succeeded(restore.probe())
    succeeded(restore.load())
    assert server.sql("select has_table_privilege('reader', 'main_event', 'select')", database) == "t"


def test_a_role_that_may_not_have_four_sessions_loads_in_one(server, changed, volume):
    server.sql('alter role :"name" connection limit 3', name=changed["username"])
    assert "loading with one" in succeeded(Operation(volume, changed).load()).done.stdout
    assert server.sql(LINES, changed) == "tüft"


def test_rows_are_counted_as_the_dump_has_them_whatever_they_say(server, database, volume):
    odd = [
        "COPY public.main_event (id) FROM stdin;",
        "\\.",
        "-- Data for Name: x; Type: TABLE DATA; Schema: y",
    ]
    server.sql('create table "odd (name) FROM" ("a (b)" text); create table main_bare ()', database)
    server.sql("insert into main_bare default values", database)
    for text in odd:
        server.sql("""insert into "odd (name) FROM" values (:'said')""", database, said=text)
    succeeded(Operation(volume, database).backup())
    facts = (volume / FOLDER.removeprefix("/backups/") / "dump.txt").read_text().splitlines()
    assert sorted(line for line in facts if line.startswith("rows ")) == [
        "rows 1 public.main_bare",
        "rows 1 public.main_event_1",
        "rows 2 public.django_migrations",
        'rows 3 public."odd (name) FROM"',
    ]
