"""The stand-ins refuse what the real images refuse.

With AWX_IMAGE naming a real AWX image on the node, the same assertions are put to that.
"""

import os
import subprocess
import textwrap

import pytest

from kube_sandbox.tools import tool
from node.lab import STANDIN_NAMES
from support.waiting import eventually

pytestmark = pytest.mark.node

AWX_IMAGE = os.environ.get("AWX_IMAGE", STANDIN_NAMES["awx"])
PASSWORD = "a'b\"c\\d $e"
SETTINGS = f"""
SECRET_KEY = b"fixture-secret-key-not-a-real-secret"
ALLOWED_HOSTS = ["*"]
DATABASES = {{"default": {{
    "ENGINE": "awx.main.db.profiled_pg", "ATOMIC_REQUESTS": True, "HOST": "127.0.0.1", "PORT": "5432",
    "NAME": "awx", "USER": "awx", "PASSWORD": {PASSWORD!r}, "OPTIONS": {{"sslmode": "prefer"}},
}}}}
"""


class Bench:
    """One pod: PostgreSQL, and an idle AWX container to run commands in."""

    def __init__(self, node):
        self.node = node
        node.kubectl("create", "namespace", "awx")
        database = {"POSTGRESQL_USER": "awx", "POSTGRESQL_DATABASE": "awx", "POSTGRESQL_PASSWORD": PASSWORD}
        containers = [
            {
                "name": "postgres",
                "image": STANDIN_NAMES["postgres"],
                "imagePullPolicy": "Never",
                "env": [{"name": name, "value": value} for name, value in database.items()],
                "readinessProbe": {"exec": {"command": ["/usr/libexec/check-container"]}, "periodSeconds": 1},
                "securityContext": {"runAsUser": 4321},
            },
            {
                "name": "awx",
                "image": AWX_IMAGE,
                "args": ["sleep", "infinity"],
                "env": [{"name": "AWX_SETTINGS_FILE", "value": "/tmp/settings.py"}],
            },
        ]
        spec = {"containers": containers, "terminationGracePeriodSeconds": 1}
        eventually(lambda: node.kubectl("get", "serviceaccount", "default"))
        node.client.create(
            {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "bench"}, "spec": spec}, "awx"
        )
        node.kubectl("wait", "pod/bench", "--for=condition=Ready", "--timeout=120s")
        self.configure()

    def run(self, container, *command, stdin=b""):
        kubectl = [tool("kubectl"), f"--kubeconfig={self.node.kubeconfig}", "--namespace=awx"]
        words = [*kubectl, "exec", "-i", "bench", "-c", container, "--", *command]
        done = subprocess.run(words, input=stdin, capture_output=True)
        return done.returncode, done.stdout.decode() + done.stderr.decode()

    def configure(self, more=""):
        assert self.run("awx", "tee", "/tmp/settings.py", stdin=(SETTINGS + more).encode())[0] == 0

    def expect(self, arguments, code, text="", env=()):
        words = arguments.split() if isinstance(arguments, str) else arguments
        status, output = self.run("awx", "env", *env, "awx-manage", *words)
        assert (status, text in output) == (code, True), f"{arguments}: {output}"

    def expect_answer(self, path, status, login=""):
        code = f"""
            import base64, django.test
            basic = "Basic " + base64.b64encode({login.encode()!r}).decode()
            headers = {{"Authorization": basic}} if {login!r} else {{}}
            client = django.test.Client(raise_request_exception=False)
            print("status", client.get({path!r}, headers=headers).status_code)
        """
        self.expect(["shell", "-c", textwrap.dedent(code)], 0, f"status {status}")

    def restore(self, shared):
        (dump,) = (shared / "upstream/backup-fixture").glob("*/tower.db")
        words = ["pg_restore", "--clean", "--if-exists", "-U", "awx", "-d", "awx"]
        return self.run("postgres", *words, stdin=dump.read_bytes())


@pytest.fixture
def bench(node):
    return Bench(node)


def test_bad_settings_stop_every_command(bench):
    bench.expect("--version", 0, "24.6.1")
    bench.configure("REST_FRAMEWORK['PAGE_SIZE'] = 5; X = os, socket, sys, DEBUG")
    bench.expect("check", 0)
    for mistake, complaint in {
        "this is not Python": "NameError",
        "X = (": "SyntaxError",
        "SECRET_KEY = ''": "SECRET_KEY",
        "DATABASES['default']['PASSWORD'] = 'wrong'": "password authentication failed",
        "DATABASES['default']['OPTIONS']['sslmode'] = 'maybe'": "maybe",
        "DATABASES['default']['OPTIONS']['no_such_option'] = 1": "no_such_option",
        "DATABASES['default']['ENGINE'] = 'awx.main.db.other'": "database backend",
        "DATABASES = {}": "",
        "ALLOWED_HOSTS = '*'": "ALLOWED_HOSTS",
        "STATIC_URL = '/static'": "STATIC_URL",
        "STATIC_ROOT = 5": "TypeError",
        "X = Path": "NameError",
    }.items():
        bench.configure(mistake)
        bench.expect("check", 1, complaint)
    bench.expect("check", 1, env=["AWX_SETTINGS_FILE=/nowhere.py"])


def test_first_install_has_awxs_traps(bench):
    admin = "createsuperuser --noinput --username admin --email admin@example.com"
    bench.expect("check_db", 0, "Database Version: PostgreSQL 15")
    bench.expect("migrate --check", 1)
    bench.expect("showmigrations", 0, " [ ] 0195_EE_permissions")
    bench.expect_answer("/api/v2/ping/", 500)
    bench.expect(admin, 1)

    bench.expect("migrate --noinput", 0, "Applying main.0001_initial... OK")
    bench.expect("migrate --noinput", 0, "No migrations to apply.")
    bench.expect("showmigrations", 0, " (no migrations)")
    bench.expect_answer("/api/v2/ping/", 200)

    bench.expect("create_preload_data", 1)
    bench.expect("createsuperuser --noinput --username admin --email nobody", 1, "valid email")
    bench.expect(admin, 0, "Superuser created", env=["DJANGO_SUPERUSER_PASSWORD=first"])
    bench.expect(admin, 1, "That username is already taken.")
    bench.expect("create_preload_data", 0, "(changed: False)")
    bench.expect_answer("/api/v2/me/", 200, "admin:first")
    bench.expect("update_password --username admin --password=second", 0, "Password updated")
    bench.expect("update_password --username nobody --password=second", 1)
    bench.expect_answer("/api/v2/me/", 401, "admin:first")
    bench.expect("register_default_execution_environments", 0, "(changed: True)")
    bench.expect("register_default_execution_environments", 0, "(changed: False)")
    bench.expect("register_default_execution_environments --registry-username me", 1)
    registry = "--registry-username me --registry-password secret --registry-url registry.example"
    bench.expect(f"register_default_execution_environments {registry}", 0, "(changed: True)")


def test_commands_work_on_a_real_database(bench, shared):
    assert bench.restore(shared)[0] == 0
    bench.expect("migrate --check", 0)
    bench.expect_answer("/api/v2/me/", 200, "admin:fixture-admin-password")
    decrypt = (
        "from awx.main.models import Credential; print(Credential.objects.get(pk=3).get_input('password'))"
    )
    bench.expect(["shell", "-c", decrypt], 0, "fixture-credential-password")

    hop = "provision_instance --hostname hop --node_type hop"
    address = "add_receptor_address --instance hop --address hop --port 27199 --protocol ws --canonical"
    bench.expect(address, 0, "Error adding receptor address")
    bench.expect(hop, 1, "No task instances are READY", env=["AWX_COMPONENT=web"])
    bench.expect(hop, 0, "Successfully registered instance hop")
    bench.expect(address, 0, "Successfully added receptor address wss://hop:27199")
    bench.expect("list_instances --no-color", 0, "[controlplane capacity=")
    bench.expect("deprovision_instance --hostname hop", 0, "Successfully deprovisioned hop")
    bench.expect("deprovision_instance --hostname hop", 0, "No instance found matching name hop")
    bench.expect("provision_instance", 1)
    bench.expect("check_instance_ready", 1)
    bench.expect("disable_instance --wait --retry=inf", 1)
    bench.expect("unregister_queue --queuename tower", 1, "Instance group doesn't exist")
    bench.expect("register_queue --queuename tower", 0, "Creating instance group tower")
    bench.expect("unregister_queue --queuename tower", 0, "Instance Group Removed")
    bench.expect("precreate_partitions --count=2", 0, "Created partitions for main_jobevent")

    status, output = bench.restore(shared)
    assert (status, "cannot drop inherited constraint" in output) == (1, True)
    assert "permission denied" in bench.run("postgres", "createdb", "-U", "awx", "other")[1]
    bench.run("postgres", "psql", "awx", "-c", "DELETE FROM django_migrations WHERE name LIKE '0195%'")
    bench.expect_answer("/api/v2/ping/", 302)
    bench.configure("SECRET_KEY = 'another'")
    bench.expect(["shell", "-c", decrypt], 1, "InvalidToken")


def test_web_container_ends_without_its_configuration_and_neighbours(bench):
    bench.configure("BROADCAST_WEBSOCKET_SECRET = 'shared'")
    status, output = bench.run("awx", "env", "MY_POD_IP=127.0.0.1", "timeout", "120", "launch_awx_web.sh")
    assert status != 124, "it was still running"
    assert "nginx.conf" in output
    assert "redis.sock" in output or "mesh-CA.crt" in output
