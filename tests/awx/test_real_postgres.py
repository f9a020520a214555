"""The copy Job's command and the server's settings, against a real PostgreSQL where one is installed."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest

from awx_operator.manifests import postgres
from awx_operator.manifests.jobs import Jobs
from kube_sandbox.ports import free_port
from support.awx_containers import run_container, write_program
from support.awx_offline import container, inputs, instance
from support.waiting import eventually

BINARIES = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
pytestmark = pytest.mark.skipif(BINARIES is None, reason="needs Debian's postgresql package")
AWKWARD = "a'b\"c\\d$e&f {{ g }} é"
OLD_DATA = """
create table django_migrations (name text);
insert into django_migrations values ('0001'), ('0002');
create table event (id serial, hour int, line text, primary key (id, hour)) partition by range (hour);
create table event_1 partition of event for values from (1) to (2);
insert into event (hour, line) values (1, 'tüft');
create function one() returns int language sql as 'select 1';
"""


class Server:
    def __init__(self, folder):
        self.folder, self.port = folder, str(free_port())
        self._account = {"user": "nobody"} if os.getuid() == 0 else {}
        if self._account:
            shutil.chown(folder, "nobody")
        self.run(
            "initdb",
            "--no-sync",
            "-U",
            "postgres",
            "-E",
            "UTF8",
            "--locale=C",
            "--auth-local=trust",
            "--auth-host=scram-sha-256",
        )
        command = [
            BINARIES.parent / "postgres",
            "-D",
            folder,
            "-p",
            self.port,
            "-k",
            folder,
            "-h",
            "127.0.0.1",
            "-F",
        ]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=folder, **self._account)

    def run(self, program, *arguments):
        command = [BINARIES.parent / program, "-D", self.folder, *arguments]
        return subprocess.run(
            command, check=True, capture_output=True, cwd=self.folder, **self._account
        ).stdout.decode()

    def sql(self, text, connection=None, **variables):
        env = {
            "PGHOST": str(self.folder),
            "PGPORT": self.port,
            "PGUSER": "postgres",
            "PGCLIENTENCODING": "UTF8",
        }
        env |= {"PGUSER": connection["username"], "PGDATABASE": connection["database"]} if connection else {}
        command = [
            BINARIES.parent / "psql",
            "-XqAt",
            "-vON_ERROR_STOP=1",
            *(f"-v{name}={value}" for name, value in variables.items()),
        ]
        done = subprocess.run(command, input=text, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def new_database(self):
        """Its owner has no other right, as in the managed image."""
        name = f"{uuid.uuid4().hex[:8]} {AWKWARD}"
        self.sql(
            'create role :"name" login password :\'password\'; create database :"name" owner :"name";',
            name=name,
            password=AWKWARD,
        )
        return {
            "host": "127.0.0.1\n",
            "port": self.port,
            "database": name,
            "username": name,
            "password": AWKWARD,
        }


@pytest.fixture(scope="module")
def server():
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder))
        try:
            eventually(lambda: server.sql("select 1"))
            yield server
        finally:
            server.process.terminate()
            server.process.wait(30)


@pytest.fixture(scope="module")
def old(server):
    connection = server.new_database()
    server.sql(OLD_DATA, connection)
    return connection


def copy(old, new, programs=None, **spec):
    given = inputs(database=new, old_database=old)
    job = Jobs(instance(**spec), given).copy(given.old_database)
    search = os.pathsep.join(map(str, filter(None, [programs, BINARIES.parent])))
    return run_container(container(job, "copy"), given, programs=search)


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


def test_an_extra_setting_reaches_the_server_intact(server):
    value = f"{AWKWARD}\nport = 1 # x"
    overrides = postgres.settings(
        instance(postgres_extra_settings=[{"setting": "log_line_prefix", "value": value}])
    )
    with (server.folder / "postgresql.conf").open("a") as config:
        config.write(overrides["data"]["99-overrides.conf"])
    assert server.run("postgres", "-C", "log_line_prefix") == f"{value}\n"
