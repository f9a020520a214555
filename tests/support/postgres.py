"""A real PostgreSQL on loopback, from Debian's package."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

from kube_sandbox.ports import free_port
from kube_sandbox.tools import Bundle, _ensure
from support.waiting import eventually

BINARIES = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
AWKWARD = "a'b\"c\\d$e&f {{ g }} é"

_ACCOUNT = {"user": "nobody"} if os.getuid() == 0 else {}


def newest_client():
    """The folder of PostgreSQL 18's programs."""
    return _ensure(Bundle("postgresql-18", ("postgresql==18.6",), ("pg_dump",))) / "bin"


@contextmanager
def session(connection, statement, program="psql"):
    """A client that has run the statement, and stays connected."""
    env = {"PGHOST": connection["host"].strip(), "PGPORT": connection["port"], "PGAPPNAME": program}
    env |= {"PGUSER": connection["username"], "PGPASSWORD": connection["password"]}
    env |= {"PGDATABASE": connection["database"]}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([BINARIES.parent / "psql", "-XAt"], env=env, **pipes) as client:
        print(f"{statement};", file=client.stdin, flush=True)
        assert client.stdout.readline()
        yield


@contextmanager
def behind_pgbouncer(connection):
    """The same connection through Debian's PgBouncer, with its default settings."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if program is None:
        pytest.skip("needs Debian's pgbouncer package")
    pooled = connection | {"port": str(free_port())}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "users").write_text('"{username}" "{password}"\n'.format(**connection))
        (folder / "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={connection['port']}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {pooled['port']}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = {folder}/users\n"
        )
        with subprocess.Popen([program, "--quiet", folder / "ini"], **_ACCOUNT) as pooler:
            try:
                ready = [BINARIES.parent / "pg_isready", "-q", "-h", "127.0.0.1", "-p", pooled["port"]]
                eventually(lambda: subprocess.run(ready).returncode == 0)
                yield pooled
            finally:
                pooler.terminate()


class Server:
    def __init__(self, folder, programs):
        self.folder, self.port, self._programs = folder, str(free_port()), programs
        self._account = _ACCOUNT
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
        self.start()

    def start(self):
        folder = self.folder
        place = ["-D", folder, "-p", self.port, "-k", folder, "-h", "127.0.0.1"]
        command = [self._programs / "postgres", *place, "-F"]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=folder, **self._account)

    def run(self, program, *arguments):
        command = [self._programs / program, "-D", self.folder, *arguments]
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

    def new_database(self, awkward=AWKWARD):
        """Its owner has no other right, as in the managed image."""
        name = f"{uuid.uuid4().hex[:8]} {awkward}"
        self.sql(
            'create role :"name" login password :\'password\'; create database :"name" owner :"name";',
            name=name,
            password=awkward,
        )
        return {
            "host": "127.0.0.1\n",
            "port": self.port,
            "database": name,
            "username": name,
            "password": awkward,
        }


@contextmanager
def running_server(programs=None):
    if BINARIES is None:
        pytest.skip("needs Debian's postgresql package")
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), programs or BINARIES.parent)
        try:
            eventually(lambda: server.sql("select 1"))
            yield server
        finally:
            server.process.terminate()
            server.process.wait(30)
