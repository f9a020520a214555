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
from support.waiting import eventually

BINARIES = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
AWKWARD = "a'b\"c\\d$e&f {{ g }} é"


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


@contextmanager
def running_server():
    if BINARIES is None:
        pytest.skip("needs Debian's postgresql package")
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder))
        try:
            eventually(lambda: server.sql("select 1"))
            yield server
        finally:
            server.process.terminate()
            server.process.wait(30)
