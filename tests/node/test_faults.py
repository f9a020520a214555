"""The operator's pod in trouble."""

from pathlib import Path

import pytest

from support.deployment import NAMESPACE
from support.waiting import eventually

pytestmark = pytest.mark.node

ANNOTATION = "ansible.sdk.operatorframework.io"
STOP_WORKER = Path(__file__).with_name("stop_worker.py").read_text()


def test_stopped_task_is_killed_and_retried(operator, awx):
    operator.install()
    awx.apply()
    awx.kubectl("annotate", "awx", awx.name, f"{ANNOTATION}/task-timeout=10s")
    eventually(lambda: operator.logs("Run finished"), timeout=90, interval=0.5)

    pid = operator.exec("python3", "-", stdin=STOP_WORKER).strip()

    (timeout,) = eventually(lambda: operator.logs("Task timed out"), timeout=90, interval=1)
    assert (timeout["attempt"], bool(timeout["EventData.Task"])) == (1, True)
    eventually(lambda: pid not in operator.exec("ls", "/proc").split(), interval=1)
    awx.wait_until_ready()
    (run,) = (run for run in operator.logs("Run finished") if run["job"] == timeout["job"])
    assert run["outcome"] != "failed"
    assert awx.as_admin("/api/v2/me/")["count"] == 1
    assert operator.leader()["status"]["containerStatuses"][0]["restartCount"] == 0


def test_install_survives_losing_the_pod_at_each_step(node, operator, awx):
    operator.install()
    awx.apply(extra_settings=[{"setting": "STANDIN_MIGRATION_SECONDS", "value": 15}])
    keys = set()
    for kind, name in [("secret", "secret-key"), ("job", "migration"), ("deployment", "web")]:
        wanted = f"{awx.name}-{name}"
        eventually(lambda: wanted in node.kubectl("get", kind, "--output=name"), timeout=240)  # noqa: B023
        keys.add(awx.secret("secret-key")["secret_key"])
        node.kubectl("delete", "pod", operator.leader()["metadata"]["name"], "--grace-period=1")

    awx.wait_until_ready()
    assert keys == {awx.secret("secret-key")["secret_key"]}
    assert awx.decrypts()
    assert awx.manage_calls().count(["migrate", "--noinput"]) == 1


def test_standby_takes_over(node, operator, awx):
    operator.install("overlays/two-replicas")
    leader = operator.leader()["metadata"]["name"]
    (standby,) = (pod for pod in operator.pods() if pod["metadata"]["name"] != leader)
    awx.apply()
    eventually(lambda: node.client.list("apps/v1", "StatefulSet", NAMESPACE), timeout=90)
    assert operator.logs("Run started", standby) == []

    node.kubectl("delete", "pod", leader)

    awx.wait_until_ready()
    assert operator.leader()["metadata"]["name"] != leader
    assert awx.decrypts()
