"""Every managed database, as one database of a real PostgreSQL. AWX's schema is three simulated tables."""

import json
import subprocess
import threading

from support.encryption import encrypted
from support.postgres import BINARIES

_SCHEMA = """
begin;
create table if not exists django_migrations (id int primary key, app text, name text);
insert into django_migrations values (1, 'main', '0195_EE_permissions') on conflict do nothing;
create table if not exists main_note as select 1 as id, current_database()::text as line;
create table if not exists main_credential as select 1 as id, :'inputs'::jsonb as inputs;
commit;
"""


class Databases:
    """They are known by the host name in the instance's Secret, which is also their first row."""

    def __init__(self, server, prefix=""):
        self.server, self._made, self._lock = server, set(), threading.Lock()
        self._prefix = prefix  # tells a copied namespace's from the original's
        self.folder = server.folder

    def variables(self, connection):
        """What leads a Job here. The password stays the Secret's, so a changed one is refused."""
        host = self._prefix + connection.text("host")
        with self._lock:
            if host not in self._made:
                self.server.sql(
                    """create role :"host" login password :'password';
                    create database :"host" owner :"host";""",
                    host=host,
                    password=connection.text("password"),
                )
                self._made.add(host)
        return {"PGHOST": "127.0.0.1", "PGPORT": self.server.port, "PGDATABASE": host, "PGUSER": host}

    def migrate(self, connection, key):
        """With a credential, so that the checks of the secret key have something to try."""
        self.variables(connection)
        inputs = json.dumps({"password": encrypted(key, 1, "password")})
        self._sql(connection.text("host"), _SCHEMA, inputs=inputs)

    def copy_from(self, other, connection):
        """As a snapshot of its volume would."""
        host, server = connection.text("host"), self.server
        place = ["--host", server.folder, "--port", server.port, "--username=postgres"]
        dump = [BINARIES.parent / "pg_dump", "--no-owner", *place, other._prefix + host]
        self.variables(connection)
        self._sql(host, subprocess.run(dump, capture_output=True, text=True, check=True).stdout)

    def write(self, host, line):
        self._sql(
            host, "insert into main_note select coalesce(max(id), 0) + 1, :'line' from main_note", line=line
        )

    def rows(self, host):
        """None if the table is gone."""
        if not self._sql(host, "select to_regclass('main_note')"):
            return None
        return self._sql(host, "select line from main_note order by id").splitlines()

    def schemas_set_aside(self, host):
        return self._sql(host, "select nspname from pg_namespace where nspname ~ '^awx_restore'").split()

    def drop(self, host):
        host = self._prefix + host
        with self._lock:
            self._made.discard(host)
            self.server.sql(
                'drop database if exists :"host" with (force); drop role if exists :"host"', host=host
            )

    def _sql(self, host, text, **variables):
        return self.server.sql(
            text, dict.fromkeys(["username", "database"], self._prefix + host), **variables
        )


def rows_in_dump(dump):
    """None if it cannot be read."""
    command = [BINARIES.parent / "pg_restore", "--data-only", "--table=main_note", "--file=-", dump]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        return None
    found = (line.split("\t") for line in done.stdout.splitlines() if "\t" in line)
    return [line for _, line in sorted(found, key=lambda row: int(row[0]))]
