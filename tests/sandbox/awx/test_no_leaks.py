"""Every Secret holds a marked value, and each failure repeats them. The node is simulated."""

import base64
import json
import subprocess
import sys
import tarfile
import threading
from contextlib import contextmanager, suppress
from urllib.parse import quote

import psutil
import pytest
import urllib3

from awx_operator.core.objects import manifest
from support.awx import CRDS, EXTERNAL_DATABASE, OPERATOR, Awx, Backup, MeshIngress, Restore
from support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

MARK = "Pl4nted"
TIMEOUT = "ansible.sdk.operatorframework.io/task-timeout"
KEYS = {
    "key": ["secret_key"],
    "admin": ["password"],
    "websocket": ["secret"],
    "db": ["password"],
    "old-db": ["password"],
    "registry": ["password"],
    "ldap": ["ldap-password"],
    "settings": ["custom.py"],
    "variable": ["token"],
    "volume": ["id_rsa"],
    "bucket": ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"],
    "demo-receptor-ca": ["tls.key"],
    "demo-receptor-work-signing": ["work-private-key.pem", "work-public-key.pem"],
}
PUBLIC = {
    "db": EXTERNAL_DATABASE,
    "old-db": EXTERNAL_DATABASE | {"host": "old.example.org"},
    "registry": {"url": "registry.example.org", "username": "robot"},
    "demo-receptor-ca": {"tls.crt": "placeholder"},
}
SPEC = {
    "secret_key_secret": "key",
    "admin_password_secret": "admin",
    "broadcast_websocket_secret": "websocket",
    "postgres_configuration_secret": "db",
    "old_postgres_configuration_secret": "old-db",
    "ee_pull_credentials_secret": "registry",
    "ldap_password_secret": "ldap",
    "extra_settings_files": {"secrets": [{"name": "settings", "key": "custom.py"}]},
    "web_extra_env": "- {name: TOKEN, valueFrom: {secretKeyRef: {name: variable, key: token}}}",
    "extra_volumes": "- {name: mine, secret: {secretName: volume}}",
    "web_extra_volume_mounts": "- {name: mine, mountPath: /mine}",
}
OWN = [name for name in KEYS if name not in ("variable", "volume", "bucket")]


def value(name, key):
    text = f"{MARK}-{name[-9:]}-{key[-6:]}'\"&"
    return f"TOKEN = {text!r}" if key.endswith(".py") else text


def values(*names):
    return [value(name, key) for name in names for key in KEYS[name]]


def echo(names, spell=str):
    return "error: " + " ".join(map(spell, values(*names)))


def encoded(text):
    return base64.b64encode(text.encode()).decode()


@contextmanager
def watching(operator):
    """Collects the arguments of its processes, and its artifacts, which come and go."""
    seen, done = {"argv": set(), "artifacts": set()}, threading.Event()

    def look():
        while not done.wait(0.1):
            for process in operator.descendants():
                with suppress(psutil.Error):
                    seen["argv"].add(" ".join(process.cmdline()))
            with suppress(OSError):
                for path in operator.scratch.glob("ansible-operator/runner/*/*/*/*/*/artifacts/latest/*"):
                    seen["artifacts"].add(path.read_text())

    thread = threading.Thread(target=look)
    thread.start()
    try:
        yield seen
    finally:
        done.set()
        thread.join()


def test_no_failure_shows_a_secret(sandbox, cluster, namespace, start_operator, tmp_path):
    cluster.install_crds(CRDS)
    operator = start_operator([*OPERATOR, "--zap-log-level=debug"], env={"ANSIBLE_DEBUG_LOGS": "true"})
    awx, node = Awx(cluster, namespace), sandbox.node
    shown = {"status": [], "metrics": [], "commands": [], "pods' arguments": []}

    def command(*words):
        line = [sys.executable, "-m", "awx_operator", *words, "--kubeconfig", sandbox.kubeconfig]
        done = subprocess.run([*line, "-n", namespace], capture_output=True, text=True, cwd=tmp_path)
        shown["commands"].append(done.stdout + done.stderr)

    def stalls(resource, reason, saying="[redacted]"):
        resource.wait_for("Stalled", reason, saying)
        shown["status"].append(resource.status)
        shown["metrics"].append(urllib3.request("GET", f"http://{operator.metrics_address}/metrics").data)
        specs = [pod["spec"] for pod in awx.list("Pod")]
        shown["pods' arguments"] += [spec.get("initContainers", []) + spec["containers"] for spec in specs]

    def plant(name, **more):
        awx.put_secret(name, PUBLIC.get(name, {}) | {key: value(name, key) for key in KEYS[name]} | more)

    with watching(operator) as seen:
        awx.create(**SPEC)
        stalls(awx, "SecretMissing", "")
        for name in KEYS:
            plant(name, **{"db": {"port": f"{MARK} in the wrong key"}}.get(name, {}))
        stalls(awx, "SecretInvalid", "port")

        with node.fail_pods(namespace, "demo-copy-*", f"connection failed {echo(OWN, quote)}"):
            plant("db")
            stalls(awx, "DatabaseUnreachable")
        with node.fail_pods(namespace, "demo-migration-*", echo(OWN, repr)):
            awx.delete("Job", "demo-copy-database")
            stalls(awx, "JobFailed")
        awx.delete("Job", "demo-migration-24.6.1")
        awx.wait_until_ready()

        given = [*OWN, "variable", "volume"]
        for reason, waiting in [("ImagePullFailed", "ErrImagePull"), ("Rejected", "RunContainerError")]:
            with node.hold_waiting(namespace, "demo-web-*", echo(given, json.dumps), reason=waiting):
                stalls(awx, reason)
        with node.fail_pods(namespace, "demo-web-*", echo(given), reason="OOMKilled"):
            stalls(awx, "OutOfMemory", "")
        with node.fail_pods(namespace, "demo-web-*", echo(given, encoded)):
            stalls(awx, "CrashLooping")
        with node.fail_pods(namespace, "demo-web-*", f"{echo(given)} again"):
            stalls(awx, "CrashLooping", "again")
            command("status", "demo")
            command("doctor", "--bundle")
        awx.wait_until_ready()

        policy = {"hard": {"count/secrets": "1"}}
        quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": policy}
        cluster.create(quota, namespace)
        eventually(lambda: cluster.get("v1", "ResourceQuota", "q", namespace)["status"])
        s3 = {"bucket": "vault", "secret": "bucket"}
        backup = Backup(cluster, namespace, "saved").create(deployment_name="demo", s3=s3)
        stalls(backup, "Rejected", "Secret saved-backup-files")
        with node.fail_pods(namespace, "saved-*", echo(["db", "bucket"])):
            cluster.delete("v1", "ResourceQuota", "q", namespace)
            stalls(backup, "JobFailed")
        source = {"deployment_name": "copy", "backup_dir": "tower-openshift-backup-1", "s3": s3}
        with node.fail_pods(namespace, "loaded-*", echo(["bucket"])):
            stalls(Restore(cluster, namespace, "loaded").create(**source), "JobFailed")
        with node.fail_pods(namespace, "hop-*", echo(OWN)):
            stalls(MeshIngress(cluster, namespace, "hop").create(deployment_name="demo"), "CrashLooping")

        # Generating its receptor keys is the one task that cannot end before it is looked at.
        own = {field: name for field, name in SPEC.items() if name in ("key", "admin", "websocket")}
        cluster.create(manifest("AWX", "hasty", None, {TIMEOUT: "1ms"}, spec=own), namespace)
        stalls(Awx(cluster, namespace, "hasty"), "TaskTimedOut", "")

    with tarfile.open(tmp_path / "awx-support.tar.gz") as bundle:
        files = [bundle.extractfile(member).read() for member in bundle if member.isfile()]
    places = (
        shown
        | seen
        | {"log": operator.output, "bundle": files, "Events": cluster.list("v1", "Event", namespace)}
    )
    marks = [MARK, *map(encoded, values(*KEYS))]
    for place, content in places.items():
        text = str(content)
        assert len(text) > 100, f"nothing was collected from {place}"
        leaks = [text[max(text.index(mark) - 200, 0) :][:400] for mark in marks if mark in text]
        assert not leaks, f"{place}: {leaks[0]}"
    for kind in ("AWXBackup", "AWXMeshIngress"):
        awx.patch(kind, awx.names(kind)[0], {"metadata": {"finalizers": None}})
