"""The copy Job's command and the server's settings, against a real PostgreSQL where one is installed."""

import pytest

from awx_operator.core.objects import pod_spec
from awx_operator.manifests import postgres
from awx_operator.manifests.jobs import Jobs
from awx_operator.manifests.parts import variables
from support.awx_containers import Pod, write_program
from support.awx_offline import inputs, instance
from support.postgres import AWKWARD, BINARIES, newest_client

OLD_DATA = """
create table django_migrations (name text);
insert into django_migrations values ('0001'), ('0002');
create table event (id serial, hour int, line text, primary key (id, hour)) partition by range (hour);
create table event_1 partition of event for values from (1) to (2);
insert into event (hour, line) values (1, 'tüft');
create function one() returns int language sql as 'select 1';
"""


@pytest.fixture(scope="module")
def old(server):
    connection = server.new_database()
    server.sql(OLD_DATA, connection)
    return connection


def copy(old, new, programs=None, env=None, **spec):
    given = inputs(database=new, old_database=old)
    job = Jobs(instance(**spec), given).copy(given.old_database)
    pod_spec(job)["containers"][0]["env"] += variables(**env or {})
    return Pod(job, [given.database, given.old_database], programs=programs).run()


def test_an_interrupted_copy_resumes_and_a_finished_one_is_never_repeated(server, old, tmp_path):
    new = server.new_database()
    write_program(tmp_path, "pg_restore", f'{BINARIES.parent}/pg_restore "$@"; exit 1')
    assert copy(old, new, programs=tmp_path).returncode == 1
    assert server.sql("select count(*) from event", new) == "1"

    done = copy(old, new)
    assert done.returncode == 0, done.stderr
    server.sql("insert into event (hour, line) values (1, 'newer')", new)
    assert copy(old, new).returncode == 0
    assert server.sql("select line from event order by id", new).split() == ["tüft", "newer"]


def test_a_move_trusts_neither_an_earlier_tries_copy_nor_a_server_of_another_version(server, old):
    new = server.new_database()
    assert "name an image of 99" in copy(old, new, env={"NEW_MAJOR": "99"}).stderr
    assert [copy(old, new, env={"ATTEMPT": name}).returncode for name in "aab"] == [0, 0, 65]


def test_a_database_with_tables_of_its_own_is_not_overwritten(server, old):
    new = server.new_database()
    server.sql("create table precious as select 7", new)
    for target in (new, old):
        done = copy(old, target)
        assert done.returncode == 65 and "already has tables" in done.stderr
    assert (server.sql("table precious", new), server.sql("select count(*) from event", old)) == ("7", "1")


def test_an_empty_or_locked_source_is_not_taken_for_a_copy(server, old):
    new = server.new_database()
    empty, locked = copy(server.new_database(), new), copy(old | {"password": "wrong"}, new)
    assert empty.returncode and "django_migrations" in empty.stderr
    assert locked.returncode and "password authentication failed" in locked.stderr


def test_dump_options_are_words_and_not_shell(server, old, tmp_path):
    new = server.new_database()
    done = copy(
        old,
        new,
        pg_dump_suffix=f"--exclude-table-data 'event*' '--exclude-table=\"$(touch {tmp_path}/ran)\"'",
    )
    assert done.returncode == 0, done.stderr
    assert server.sql("select count(*) from event", new) == "0" and not (tmp_path / "ran").exists()


def test_options_that_would_spoil_the_copy_are_refused_before_it_begins(server):
    old, new = server.new_database(), server.new_database()
    related = (
        "create table main_job (id int primary key); create table main_host (job int references main_job)"
    )
    server.sql(f"{OLD_DATA} {related}", old)
    done = copy(old, new, pg_dump_suffix="--exclude-table-data main_job")
    assert done.returncode == 65 and "pg_dump_suffix: it leaves out the rows of main_job" in done.stderr
    assert server.sql("select to_regclass('django_migrations')", new) == ""
    assert copy(old, new, pg_dump_suffix="--format=plain --file=/dev/null").returncode == 0


@pytest.mark.slow
def test_a_newer_client_copies_and_an_older_one_does_not_advise_a_new_server_image(server, old, tmp_path):
    new = server.new_database()
    write_program(tmp_path, "pg_restore", 'echo "pg_restore (PostgreSQL) 9.6"')
    done = copy(old, new, programs=tmp_path)
    assert done.returncode == 65 and "an external database" in done.stderr
    done = copy(old, new, programs=newest_client())
    assert done.returncode == 0, done.stderr
    assert server.sql("select line from event", new) == "tüft"


def test_the_data_of_18_is_not_copied_into_an_older_server(server, old, tmp_path):
    """The old server's version is simulated."""
    script = f"""asked=$(cat)
case "$PGDATABASE $asked" in "$OLD_PGDATABASE "*server_version_num*) echo 18; exit;; esac
printf '%s\n' "$asked" | {BINARIES.parent}/psql "$@"
"""
    write_program(tmp_path, "psql", script)
    done = copy(old, server.new_database(), programs=tmp_path)
    assert done.returncode == 65 and "set postgres_version to 18" in done.stderr


def test_an_extra_setting_reaches_the_server_intact(server):
    value = f"{AWKWARD}\nport = 1 # x"
    overrides = postgres.settings(
        instance(postgres_extra_settings=[{"setting": "log_line_prefix", "value": value}])
    )
    with (server.folder / "postgresql.conf").open("a") as config:
        config.write(overrides["data"]["99-overrides.conf"])
    assert server.run("postgres", "-C", "log_line_prefix") == f"{value}\n"


def test_an_upgrade_checks_every_table_and_never_copies_over_a_database_that_has_been_used(server, tmp_path):
    old, new = server.new_database(), server.new_database()
    server.sql(OLD_DATA, old)
    given = inputs(database=new)
    job = Jobs(instance(), given).upgrade("demo-postgres-13")
    # Here the two are databases of one server.
    places = {
        "PGHOST": "127.0.0.1",
        "OLD_PGHOST": "127.0.0.1",
        "PGPORT": server.port,
        "OLD_PGPORT": server.port,
    }
    places |= {"OLD_PGUSER": old["username"], "OLD_PGDATABASE": old["database"]}

    write_program(tmp_path, "pg_dump", f'exec {BINARIES.parent}/pg_dump --exclude-table-data="event*" "$@"')
    assert (
        "differ in their numbers of rows"
        in Pod(job, [given.database], env=places, programs=tmp_path).run().stderr
    )
    assert [Pod(job, [given.database], env=places).run().returncode for _ in range(2)] == [0, 0]
    server.sql("insert into event (hour, line) values (1, 'newer')", new)
    assert "to copy anew, delete claim" in Pod(job, [given.database], env=places).run().stderr
    assert server.sql("select count(*) from event", new) == "2"
