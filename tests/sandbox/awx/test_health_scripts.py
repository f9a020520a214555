"""The checks that run in the pods, on a real PostgreSQL and a real volume."""

import json
import shutil
import subprocess
import sys
import time

import pytest

from awx_operator.manifests.parts import SCRIPTS
from awx_operator.manifests.settings import credential_files
from support.awx_offline import inputs, instance

TABLE = """create table main_instance as select 'other' hostname, true enabled, 'ready' node_state,
    1 capacity, now() last_seen, '' errors, 'control' node_type"""


@pytest.fixture
def login(server):
    login = server.new_database()
    server.sql(TABLE, login)
    return login


def watching(login, folder):
    file = folder / "credentials.py"
    file.write_text(credential_files(instance(), inputs(database=login))["credentials.py"])
    command = [sys.executable, "-c", SCRIPTS["watch_health.py"], file, "0.2"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def next_answer(check, before):
    return next(said for line in check.stdout if (said := json.loads(line)) != before)


@pytest.mark.parametrize(
    ("statement", "trouble", "words"),
    [
        ("update main_instance set enabled = false", "capacity", "other is disabled"),
        ("update main_instance set capacity = 0, errors = 'no redis'", "capacity", "(no redis)"),
        ("update main_instance set last_seen = now() - interval '4 min'", "capacity", "no heartbeat"),
        ("drop table main_instance", "database", "tables are gone"),
        ("alter role current_user set default_transaction_read_only = on", "database", "no writes"),
        ("alter role current_user password 'another'", "database", "password authentication failed"),
    ],
)
def test_a_trouble_is_told_once_it_has_lasted(server, login, tmp_path, statement, trouble, words):
    with watching(login, tmp_path) as check:
        well = next_answer(check, None)
        assert list(well) == ["server"]
        began = time.monotonic()
        server.sql(statement, login)
        said = next_answer(check, well)
        assert words in said[trouble] and "unsure" not in said and time.monotonic() - began > 0.5
    assert check.returncode == 0  # Its input has ended.


def test_a_first_bad_look_is_unsure_and_a_cure_is_told(server, login, tmp_path):
    server.sql("update main_instance set enabled = false", login)
    with watching(login, tmp_path) as check:
        first = next_answer(check, None)
        second = next_answer(check, first)
        assert first == second | {"unsure": True}
        server.sql("update main_instance set enabled = true", login)
        assert list(next_answer(check, second)) == ["server"]


def test_a_volume_is_told_only_from_the_threshold(tmp_path):
    def said(threshold):
        return int(
            subprocess.check_output(["sh", "-c", SCRIPTS["watch-volume.sh"], "sh", tmp_path, threshold])
        )

    usage = shutil.disk_usage(tmp_path)
    assert -6 < said("0") - 100 * usage.used / (usage.used + usage.free) < 2 and said("101") == 0
