"""awx-manage: like AWX's, it connects to the database before it looks at its arguments."""

import json
import os
import socket
import sys

from django.core.management import execute_from_command_line
from django.db import connection
from psycopg import sql

from awx import __version__


def record_call():
    """PostgreSQL's log outlives a Job's pod, and is no part of a dump."""
    call = json.dumps({"host": socket.gethostname(), "argv": sys.argv[1:]})
    body = sql.SQL("BEGIN RAISE LOG 'awx-manage call: %', {}; END").format(call)
    with connection.cursor() as cursor:
        cursor.execute(sql.SQL("DO {}").format(body.as_string(connection.connection)))


def main():
    if not os.environ.get("SKIP_PG_VERSION_CHECK"):
        record_call()
    if sys.argv[1:2] in (["--version"], ["version"]):
        print(__version__)
    else:
        execute_from_command_line()
