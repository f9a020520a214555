"""Each cause of trouble, staged for real, under upstream's CRDs and Role, which keep and allow the least.

Running out of memory is in tests/sandbox/awx/test_diagnosis.py, since this node enforces no limits.
"""

import json
import time
import uuid
from contextlib import contextmanager

import pytest

from awx_operator.core.objects import manifest
from node.external_database import LOGIN, ExternalDatabase
from node.instance import Instance
from support.awx import Awx, Backup, MeshIngress, documented_example
from support.deployment import NAMESPACE
from support.waiting import eventually

pytestmark = pytest.mark.node

DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"
CLAIM = "postgres-15-awx-demo-postgres-15-0"
ROLE = "rbac.authorization.k8s.io/v1", "Role", "awx-operator-awx-manager-role", NAMESPACE


class Witness:
    def __init__(self, node):
        self.node = node

    def explains(self, resource, reason, *words, once=lambda: True):
        """`once` tells, by other means than the operator's, that the cluster knows."""
        eventually(once, timeout=240, interval=0.3)
        known = time.monotonic()

        def is_told():
            assert resource.condition("Stalled").get("reason") == reason, resource.status
            events = self.node.kubectl("describe", resource.kind, resource.name).partition("\nEvents:")[2]
            lines = [line for line in events.splitlines() if f" {reason} " in line]
            told = next((line for line in lines if all(word in line for word in words)), None)
            assert told, events
            return told

        told = eventually(is_told, timeout=10, interval=0.3)
        print(f"{time.monotonic() - known:4.1f} s {' '.join(told.split())}")

    def event(self, name, words):
        def is_there():
            events = self.node.client.list("v1", "Event", NAMESPACE)
            return any(
                words in event.get("message", "") and event["involvedObject"]["name"].startswith(name)
                for event in events
                if not event["involvedObject"]["kind"].startswith("AWX")
            )

        return is_there

    def pod(self, name, words):
        return lambda: any(
            words in json.dumps(pod["status"])
            for pod in self.node.pods()
            if pod["metadata"]["name"].startswith(name)
        )

    def stalls(self, resource):
        events = self.node.client.list("v1", "Event", NAMESPACE)
        own = (event for event in events if event["involvedObject"]["name"] == resource.name)
        return [event["message"] for event in own if event["type"] == "Warning"]


@pytest.fixture
def witness(node, operator):
    operator.install_upstream_objects()
    before = operator.leader()["metadata"]["uid"]
    yield Witness(node)
    leader = operator.leader()
    assert (leader["metadata"]["uid"], leader["status"]["containerStatuses"][0]["restartCount"]) == (
        before,
        0,
    )


@pytest.fixture
def demo(node):
    return Awx(node.client, NAMESPACE, "awx-demo")


@contextmanager
def staged(node, fault, cure):
    node.kubectl(*fault)
    try:
        yield
    finally:
        node.kubectl(*cure)


def requests(**amounts):
    return {"postgres_resource_requirements": {"requests": amounts}}


def setting(name, value):
    return {"extra_settings": [{"setting": name, "value": value}]}


def test_whatever_keeps_the_database_from_its_node(node, witness, demo):
    explains, database = witness.explains, "awx-demo-postgres"
    taken = {"type": "NodePort", "ports": [{"port": 80, "nodePort": 30081}]}
    node.client.create(manifest("Service", "squatter", spec=taken), NAMESPACE)
    demo.create(service_type="nodeport", nodeport_port=30081)
    explains(demo, "Rejected", "Service awx-demo-service", "30081", "already allocated")

    rules = node.client.get(*ROLE)["rules"]
    fewer = [rule | {"resources": [r for r in rule["resources"] if r != "statefulsets"]} for rule in rules]
    reading = {"apiGroups": ["apps"], "resources": ["statefulsets"], "verbs": ["get", "list", "watch"]}
    node.client.patch(*ROLE, {"rules": [*(rule for rule in fewer if rule["resources"]), reading]})
    demo.change(nodeport_port=30082)
    explains(demo, "Forbidden", "awx-operator-controller-manager", "patch", "statefulsets")

    default = ["annotate", "--overwrite", "storageclass/standard"]
    with staged(node, [*default, f"{DEFAULT_CLASS}=false"], [*default, f"{DEFAULT_CLASS}=true"]):
        node.client.patch(*ROLE, {"rules": rules})
        known = witness.event(CLAIM, "no storage class is set")
        explains(demo, "VolumeUnbound", CLAIM, "no storage class is set", once=known)
        demo.change(postgres_storage_class="absent")
        explains(demo, "VolumeUnbound", '"absent" not found', once=witness.event(CLAIM, '"absent" not found'))

        demo.change(
            postgres_storage_class="standard", postgres_storage_requirements={"requests": {"storage": "9Ti"}}
        )
        known = witness.pod(database, "didn't find available")
        explains(demo, "VolumeUnbound", CLAIM, "didn't find available persistent volumes", once=known)

    demo.change(postgres_storage_requirements=None, **requests(cpu="900"))
    explains(
        demo, "Unschedulable", "Insufficient cpu", "lower", once=witness.pod(database, "Insufficient cpu")
    )
    demo.change(**requests(cpu="10m", memory="9Ti"))
    explains(demo, "Unschedulable", "Insufficient memory", once=witness.pod(database, "Insufficient memory"))
    demo.change(postgres_resource_requirements=None, postgres_selector="disk: fast")
    explains(demo, "Unschedulable", "selector", "Label a node", once=witness.pod(database, "selector"))

    taint = ["taint", "nodes", "--all"]
    with staged(node, [*taint, "busy=yes:NoSchedule"], [*taint, "busy-"]):
        demo.change(postgres_selector=None, postgres_image="example.invalid/pg", postgres_image_version="15")
        explains(demo, "Unschedulable", "untolerated taint", once=witness.pod(database, "untolerated taint"))
    explains(demo, "ImagePullFailed", "example.invalid/pg:15", once=witness.pod(database, "ImagePull"))

    demo.change(postgres_image=None, postgres_image_version=None).wait_until_ready(420)


def test_policies_and_a_volume_that_is_roots(node, witness, demo):
    explains, name = witness.explains, f"roots-{uuid.uuid4().hex[:8]}"
    volume = {
        "capacity": {"storage": "8Gi"},
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": name,
        "hostPath": {"path": f"/run/{name}", "type": "DirectoryOrCreate"},
    }
    node.client.create(manifest("PersistentVolume", name, api_version="v1", spec=volume))
    level = "pod-security.kubernetes.io/enforce"
    label = ["label", "--overwrite", "namespace", NAMESPACE]
    with staged(node, [*label, f"{level}=restricted"], [*label, f"{level}-"]):
        unrestricted = {"awx.ansible.com/pod-security": "none"}
        resource = manifest("AWX", demo.name, None, unrestricted, spec={"postgres_storage_class": name})
        node.client.create(resource, demo.namespace)
        known = witness.event("awx-demo-postgres", "violates PodSecurity")
        explains(demo, "Rejected", "StatefulSet", "restricted", "security_context_settings", once=known)

    known = witness.pod("awx-demo-postgres", "CrashLoopBackOff")
    explains(demo, "CrashLooping", "Permission denied", CLAIM, "postgres_data_volume_init", once=known)

    quota = ["quota", "few"]
    with staged(node, ["create", *quota, "--hard=count/pods=2"], ["delete", *quota]):
        demo.change(postgres_data_volume_init=True)
        known = witness.event("awx-demo-migration", "exceeded quota")
        explains(demo, "Rejected", "Job awx-demo-migration", "exceeded quota: few", "Raise", once=known)
    demo.wait_until_ready(420)

    with staged(node, [*label, f"{level}=restricted"], [*label, f"{level}-"]):
        node.kubectl("delete", "pod", "--selector=app.kubernetes.io/name=awx-demo-web", "--wait=false")
        known = witness.event("awx-demo-web", "violates PodSecurity")
        explains(demo, "Rejected", "Deployment awx-demo-web", "restricted", once=known)
        demo.change(**documented_example("Pod Security"), postgres_data_volume_init=False)
        demo.wait_for("Reconciling")
        demo.wait_until_ready(420)


def test_a_migration_that_fails_and_then_hangs_and_a_crash_loop(node, witness, demo, awx):
    explains = witness.explains
    demo.create(**setting("STANDIN_MIGRATION_FAILS", "True"))
    known = witness.event("awx-demo-migration", "backoff limit")
    explains(demo, "JobFailed", "RuntimeError: STANDIN_MIGRATION_FAILS is set", once=known)

    psql = 'PGAPPNAME=report psql -U "$POSTGRESQL_USER" "$POSTGRESQL_DATABASE"'
    lock = "begin; lock table django_migrations in share mode; select pg_sleep(900)"
    awx.kubectl("exec", awx.database_pod, "--", "sh", "-c", f"{psql} -c '{lock}' >/dev/null 2>&1 &")
    (holder,) = eventually(
        lambda: awx.sql("select pid from pg_stat_activity where application_name = 'report'")
    )
    demo.change(extra_settings=None)

    def is_blocked():
        pods = node.pods("awx.ansible.com/job=migration")
        running = [pod["metadata"]["name"] for pod in pods if pod["status"]["phase"] == "Running"]
        return any("waits for a lock" in node.kubectl("logs", name) for name in running)

    explains(
        demo, "JobStuck", f"session {holder}", "report", f"pg_terminate_backend({holder})", once=is_blocked
    )
    awx.sql(f"select pg_terminate_backend({holder})")
    demo.wait_until_ready(420)

    demo.change(web_command=["sh", "-c", "echo starting; echo 'error: no such theme'; echo bye; exit 3"])
    known = witness.pod("awx-demo-web", "CrashLoopBackOff")
    explains(demo, "CrashLooping", "Container awx-demo-web", "error: no such theme", once=known)
    demo.change(web_command=None).wait_until_ready(420)


def test_an_external_database_before_and_after_ready(node, witness, demo):
    explains, server = witness.explains, ExternalDatabase(node)

    for wrong, words in [
        ({"host": "nowhere.awx.svc.cluster.local"}, "Name or service not known"),
        ({"password": "wrong-one"}, "password authentication failed"),
        ({"database": "absent"}, "does not exist"),
    ]:
        demo.put_secret("db", LOGIN | wrong)
        if not demo.names("AWX"):
            demo.create(postgres_configuration_secret="db")
        explains(demo, "DatabaseUnreachable", words, once=witness.pod("awx-demo-check-database", words))
    demo.put_secret("db", LOGIN)
    demo.wait_until_ready(420)

    def task_has_restarted():
        (task,) = node.pods("app.kubernetes.io/name=awx-demo-task")
        return any(status["restartCount"] for status in task["status"]["containerStatuses"])

    server.administer("alter database awx allow_connections false")
    server.administer("select pg_terminate_backend(pid) from pg_stat_activity where datname = 'awx'")
    explains(demo, "DatabaseUnreachable", "not currently accepting connections", once=task_has_restarted)
    server.administer("alter database awx allow_connections true")
    demo.wait_until_ready(420)

    demo.put_secret("db", LOGIN | {"password": "rotated-too-early"})
    known = witness.pod("awx-demo-task", "CrashLoopBackOff")
    explains(demo, "DatabaseUnreachable", "init-database", "password authentication failed", once=known)
    demo.put_secret("db", LOGIN)
    demo.wait_until_ready(420)


def test_a_plain_install_never_stalls_and_the_other_kinds_say_why(node, witness, demo):
    explains = witness.explains
    demo.create().wait_until_ready(420)
    assert witness.stalls(demo) == []

    backup = Backup(node.client, NAMESPACE, "monday").create(
        deployment_name=demo.name, backup_storage_class="absent"
    )
    known = witness.event("awx-demo-backup-claim", '"absent" not found')
    explains(backup, "VolumeUnbound", "awx-demo-backup-claim", '"absent" not found', once=known)
    backup.change(backup_storage_class="standard").wait_until_ready(300)

    paused = "ansible.sdk.operatorframework.io/paused"
    with staged(
        node, ["annotate", "awx", demo.name, f"{paused}=true"], ["annotate", "awx", demo.name, f"{paused}-"]
    ):
        held = Instance(node).restore("held", backup_name="monday")
        held.wait_for("Stalled", "Paused")
        Instance(node).backup("meanwhile").wait_until_ready(300)
        node.kubectl("delete", "awxrestore", "held")

    hop = MeshIngress(node.client, NAMESPACE, "hop")
    taint = ["taint", "nodes", "--all"]
    with staged(node, [*taint, "busy=yes:NoSchedule"], [*taint, "busy-"]):
        hop.create(deployment_name=demo.name)
        restore = Instance(node).restore("back", backup_name="monday")
        for resource in (hop, restore):
            explains(resource, "Unschedulable", "untolerated taint", once=witness.pod(resource.name, "taint"))
    restore.wait_until_ready(420)
    hop.wait_until_ready(420)
    node.kubectl("delete", "awxmeshingress", "hop")
