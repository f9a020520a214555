"""The Job that checks a database before AWX is let onto it, with its real command and a real PostgreSQL."""

import json
import os
import subprocess
import tempfile
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest

from awx_operator.archive.restore_ledger import fingerprint
from awx_operator.core.objects import manifest, secret_values
from awx_operator.manifests.inputs import Secret
from kube_sandbox.tools import CACHE_VARIABLE, tool
from support.awx_containers import Pod
from support.awx_scene import Scene
from support.backups import Operation, refusal
from support.encryption import encrypted
from support.postgres import BINARIES, running_server

TABLES = """
create table django_migrations (name text);
create table auth_user (username text);
create table main_credential (id int, inputs jsonb);
create table conf_setting (id int, value text);
create table main_jobtemplate (survey_spec text);
create table main_instance (hostname text, node_type text, last_seen timestamptz);
"""


def on(connection, *, taken_over=True, **spec):
    scene = Scene(**spec)
    scene.secret("demo-postgres-configuration", **connection)
    scene.resource["status"] = scene.resource["status"] if taken_over else {}
    scene.objects["Secret", "demo-receptor-work-signing"]["metadata"]["labels"] = {
        "app.kubernetes.io/part-of": "demo"
    }
    scene.keep("record")
    return scene


def check(scene, tmp_path):
    """Runs the Job that the installer plans, and lets the installer see how it went. Returns its words."""
    (job,) = (change["object"] for change in scene.keep("migration") if change["mode"] == "create")
    secrets = [
        Secret(name, secret_values(item)) for (kind, name), item in scene.objects.items() if kind == "Secret"
    ]
    (tmp_path / "secret_key").write_bytes(
        secret_values(scene.objects["Secret", "demo-secret-key"])["secret_key"]
    )
    pod = Pod(job, secrets, volumes={"/operator-key": tmp_path})
    done = pod.run()
    assert done.returncode in (0, 65), done.stderr
    if not done.returncode:
        job["status"] = {"succeeded": 1}
        ended = {"name": "check", "state": {"terminated": {"message": pod.said}}}
        scene.pod("checker", job, phase="Succeeded", containerStatuses=[ended])
        scene.keep("migration")
    del scene.objects["Job", job["metadata"]["name"]]
    return pod.said


@pytest.fixture
def database(server):
    connection = server.new_database()
    server.sql(TABLES, connection)
    return connection


@pytest.mark.parametrize(
    ("table", "field", "row"),
    [
        ("main_credential", "ssh_key_data", lambda value: {"user": "u", "ssh_key_data": value}),
        ("conf_setting", "value", lambda value: value),
        ("main_jobtemplate", "value", lambda value: {"spec": [{"default": value}]}),
    ],
)
def test_a_new_key_is_accepted_once_it_opens_the_data(server, database, tmp_path, table, field, row):
    def store(*keys):
        server.sql(f"delete from {table}", database)
        for number, key in enumerate(keys):
            has_id = table != "main_jobtemplate"
            value = json.dumps(row(encrypted(key, number if has_id else "", field)))
            server.sql(f"insert into {table} values ({f'{number}, ' * has_id} :'v')", database, v=value)

    scene = on(database)
    scene.secret("demo-secret-key", secret_key="second\n")
    store(b"first", b"first", b"second")
    assert "[WrongKey] The key in Secret demo-secret-key opens 1 of 3" in check(scene, tmp_path)
    assert scene.step("workloads") == []
    store(b"second", b"second", b"first")
    check(scene, tmp_path)
    assert scene.step("workloads") and scene.step("migration_findings") == []


def test_idle_time_outs_are_turned_off_for_awx_alone(server, database, tmp_path):
    names = ("idle_session_timeout", "idle_in_transaction_session_timeout")
    shown = "".join(f"show {name};" for name in names)
    for name in names:
        server.sql(f"""alter database :"name" set {name} = '5min'""", name=database["database"])
    check(on(database), tmp_path)
    assert server.sql(shown, database).split() == ["0", "0"]
    assert server.sql(shown, database | {"username": "postgres"}).split() == ["5min", "5min"]


def test_so_they_are_for_a_login_that_is_set_to_the_owners_role(server, database, tmp_path):
    login = database | {"username": f"login {uuid.uuid4().hex[:8]}"}
    server.sql(
        """create role :"name" login password :'password' in role :"owner";
        alter role :"name" set role = :'owner'; alter role :"name" set idle_session_timeout = '5min'""",
        name=login["username"],
        password=login["password"],
        owner=database["username"],
    )
    check(on(login), tmp_path)
    assert server.sql("show idle_session_timeout", login) == "0"


def test_the_database_learns_of_the_restores_that_an_earlier_operator_finished(server, database, tmp_path):
    scene = on(database)
    spec = {"deployment_name": "demo", "backup_name": "b"}
    finished = scene.add(manifest("AWXRestore", "back", spec=spec, status={"restoreComplete": True}))
    finished["metadata"]["uid"] = str(uuid.uuid4())
    del scene.objects["ConfigMap", "demo-operator-state"]
    for change in scene.step("record"):
        if change["mode"] != "patch":
            scene.add(change["object"])
    check(scene, tmp_path)
    again = Operation(tmp_path, database)
    again.fingerprint = fingerprint(finished)
    assert "[AlreadyRestored]" in refusal(again.probe())


@pytest.mark.slow
def test_a_server_on_which_jobs_would_stay_pending_is_refused(tmp_path, monkeypatch):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        # The server's account may not enter the usual cache.
        monkeypatch.setenv(CACHE_VARIABLE, folder)
        Path(folder).chmod(0o755)
        old = stack.enter_context(running_server(tool("postgres").parent))
        scene, older = on(old.new_database(), taken_over=False), {"image": "awx", "image_version": "24.6.0"}
        assert "[DatabaseTooOld] The database is PostgreSQL 13" in check(scene, tmp_path)
        assert scene.step("workloads") == []
        assert "[" not in check(on(old.new_database(), taken_over=False, **older), tmp_path)


def test_a_newcomer_keeps_off_a_database_that_another_awx_is_running_on(server, database, tmp_path):
    server.sql("insert into main_instance values ('elsewhere-task-1', 'control', now())", database)
    env = {"PGHOST": str(server.folder), "PGPORT": server.port, "PGDATABASE": database["database"]}
    command = [BINARIES.parent / "psql", "-XAt", "--username", database["username"]]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True, env=os.environ | env) as session:
        print("select 1;", file=session.stdin, flush=True)
        session.stdout.readline()
        assert "[DatabaseInUse] Another AWX, on host elsewhere-task-1" in check(
            on(database, taken_over=False), tmp_path
        )
        own = on(database, taken_over=False)
        own.pod("elsewhere-task-1", own.task)
        assert "[" not in check(own, tmp_path)
    assert "[" not in check(on(database, taken_over=False), tmp_path)


@pytest.mark.parametrize(("user", "generated"), [("admin", False), ("someone", True)])
def test_a_lost_admin_secret_is_generated_only_for_an_admin_yet_to_be_made(
    server, database, tmp_path, user, generated
):
    server.sql(f"insert into auth_user values ('{user}')", database)
    scene = on(database, taken_over=False)
    del scene.objects["Secret", "demo-admin-password"]
    assert "demo-admin-password" not in str(scene.step("secrets"))
    check(scene, tmp_path)
    assert ("demo-admin-password" in str(scene.step("secrets"))) is generated


def test_an_absent_old_database_is_missed_until_the_new_one_has_all_its_data(server, database, tmp_path):
    server.sql("""comment on database :"name" is 'awx-operator: copy started'""", name=database["database"])
    for new in (server.new_database(), database):
        scene = on(new, taken_over=False, old_postgres_configuration_secret="old")
        assert "[SecretMissing] Secret old" in check(scene, tmp_path)
