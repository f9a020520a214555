"""The scripts that hold jobs and re-encrypt, on a real PostgreSQL with a real AWX's tables."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager

import psycopg
import pytest

from awx_operator.manifests.parts import SCRIPTS
from awx_operator.manifests.settings import credential_files
from support.awx_offline import inputs, instance
from support.backups import FIXTURE, saved_values
from support.encryption import decrypted, encrypted
from support.postgres import BINARIES
from support.waiting import eventually

TASK_MANAGER, SCHEDULER = 1226251610, -756382330
NEW_KEY = b"the-new-key"


def connect(login):
    given = {"host": login["host"].strip(), "port": login["port"], "password": login["password"]}
    return psycopg.connect(dbname=login["database"], user=login["username"], autocommit=True, **given)


@pytest.fixture(scope="module")
def login(shared, server):
    login = server.new_database()
    load = [BINARIES.parent / "pg_restore", "--no-owner", "--no-acl", "--schema=public", "--file=-"]
    server.sql(subprocess.check_output([*load, FIXTURE / "tower.db"], text=True), login)
    return login


@pytest.fixture
def database(login):
    with connect(login) as database:
        yield database


def value(database, statement, *values):
    return database.execute(statement, values or None).fetchone()[0]


@contextmanager
def guard(login, folder, patient_until=0):
    (folder / "credentials.py").write_text(
        credential_files(instance(), inputs(database=login))["credentials.py"]
    )
    env = {"CREDENTIALS": folder / "credentials.py", "MARKERS": folder, "PATIENT_UNTIL": str(patient_until)}
    command = [sys.executable, "-c", SCRIPTS["hold_jobs.py"]]
    with subprocess.Popen(
        command, env=env | {"SINCE": str(int(time.time()))}, stdout=subprocess.PIPE
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def is_free(database, lock):
    return value(database, "select pg_try_advisory_xact_lock(%s::bigint)", lock)


def set_job(database, status):
    pod = value(database, "select min(hostname) from main_instance")
    database.execute("update main_unifiedjob set status = %s, controller_node = %s", [status, pod])


def test_jobs_are_held_until_patience_ends_and_again_once_none_runs(login, database, tmp_path):
    set_job(database, "running")
    with guard(login, tmp_path, int(time.time()) + 4) as process:
        said = json.loads(process.stdout.readline().removeprefix(b"State: "))
        assert said["count"] == value(database, "select count(*) from main_unifiedjob") > 0
        eventually(lambda: is_free(database, TASK_MANAGER))
        assert not (tmp_path / "drained").exists()
        set_job(database, "successful")
        eventually((tmp_path / "drained").exists)
        assert not is_free(database, TASK_MANAGER) and not is_free(database, SCHEDULER)
    assert process.returncode == 143
    eventually(lambda: is_free(database, TASK_MANAGER))


def test_a_hold_outlasts_a_migrations_locks_but_owns_up_to_a_lost_session(login, database, tmp_path):
    set_job(database, "successful")
    with guard(login, tmp_path) as process:
        eventually((tmp_path / "drained").exists)
        with database.transaction():
            database.execute("lock table main_unifiedjob")
            time.sleep(1.5)
        assert not is_free(database, TASK_MANAGER)
        database.execute("select pg_terminate_backend(pid) from pg_locks where locktype = 'advisory'")
        assert process.wait(30) == 1 and not (tmp_path / "drained").exists()


def test_a_schedule_that_falls_due_stays_so_when_a_task_pod_starts(login, database, tmp_path):
    database.execute("update main_towerschedulestate set schedule_last_run = now() - interval '1 day'")
    database.execute("update main_schedule set enabled = true, next_run = now() - interval '1 hour'")
    database.execute("update main_schedule set next_run = now() where id = 1")
    due = "select array_agg(id) from main_schedule where next_run <= now()"
    with guard(login, tmp_path) as process:
        process.stdout.readline()
        database.execute("update main_schedule set next_run = now() + interval '1 day'")
    assert value(database, due) == [1]


def reencrypt(login, folder, old_key):
    (folder / "secret_key").write_bytes(NEW_KEY + b"\n")
    settings = credential_files(instance(), inputs(database=login))["credentials.py"]
    settings = settings.replace("awx.main.db.profiled_pg", "django.db.backends.postgresql")
    (folder / "given.py").write_text(f"{settings}SECRET_KEY = {old_key!r}\n")
    script = SCRIPTS["reencrypt.py"].replace("/next-key", str(folder)).replace("/dev/", f"{folder}/")
    command = [sys.executable, "-m", "django", "shell", "--settings=given", "-c", script]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_every_value_moves_to_the_new_key_at_once_or_none_does(login, database, tmp_path):
    (key,) = (item["secret_key"].encode() for item in saved_values(FIXTURE).values() if "secret_key" in item)
    job, survey = (
        value(database, "select min(id) from main_unifiedjob"),
        encrypted(key, "", "value", "survey"),
    )
    launch = encrypted(key, job, "start_args", json.dumps({"extra_vars": {"a": survey}}))
    database.execute("update main_unifiedjob set start_args = %s where id = %s", [launch, job])
    saved = {"a": survey, "lost": encrypted(b"long gone", "", "value"), "b": "ASK", "c": "$encrypted$"}
    database.execute("update main_schedule set extra_data = %s where id = 1", [json.dumps(saved)])
    row, field, stored = database.execute(
        "select id, key, value from main_credential, jsonb_each_text(inputs) where value like '$encrypted$U%'"
    ).fetchone()
    credential = f"select inputs ->> '{field}' from main_credential where id = {row}"

    assert reencrypt(login, tmp_path, b"another").returncode == 65
    database.execute(
        f"alter table main_unifiedjob add constraint halfway check (start_args in ('', '{launch}')) not valid"
    )
    assert reencrypt(login, tmp_path, key).returncode == 1 and value(database, credential) == stored
    database.execute("alter table main_unifiedjob drop constraint halfway")

    for _ in range(2):
        done = reencrypt(login, tmp_path, key)
        assert done.returncode == 0 and "1 that no key opens" in done.stdout, done.stderr
        assert not any(secret.decode() in done.stdout + done.stderr for secret in (key, NEW_KEY))
        salt = f"{row}{field}"
        assert decrypted(value(database, credential), NEW_KEY, salt) == decrypted(stored, key, salt)
        now = json.loads(value(database, "select extra_data::text from main_schedule where id = 1"))
        assert decrypted(now["a"], NEW_KEY, "value") == "survey" and now | {"a": survey} == saved
        arguments = value(database, "select start_args from main_unifiedjob where id = %s", job)
        assert decrypted(decrypted(arguments, NEW_KEY, f"{job}start_args"), NEW_KEY, "value") == "survey"
