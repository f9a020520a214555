"""`doctor` and its support archive."""

import base64
import tarfile

import pytest
import yaml

from awx_operator.core.objects import manifest
from kube_sandbox.node import NAME as NODE
from support.awx_cases import replay
from support.paths import ROOT
from support.waiting import eventually

STORAGE = "storage.k8s.io/v1"


def said(done, name):
    return "\n".join(
        f"{item['level']}: {item['message']}" for item in done.json["checks"] if item["check"] == name
    )


@pytest.fixture
def doctor(admin):
    return lambda *words, **options: admin("doctor", "-o", "json", *words, **options)


@pytest.fixture
def installed(cluster, namespace):
    """The operator's Deployment and Roles, as config/ has them. The simulated node runs nothing."""
    for file in (
        "rbac/service_account",
        "rbac/manager",
        "rbac/leader_election",
        "manager/environment",
        "manager/manager",
    ):
        for item in yaml.safe_load_all((ROOT / f"config/{file}.yaml").read_text()):
            cluster.create(item, namespace)
    yield
    cluster.delete("apps/v1", "Deployment", "controller-manager", namespace)


@pytest.fixture
def default_class(cluster):
    marks = {"storageclass.kubernetes.io/is-default-class": "true"}
    cluster.create(
        manifest("StorageClass", "fast", annotations=marks, api_version=STORAGE, provisioner="example.org/x")
    )
    yield
    cluster.delete(STORAGE, "StorageClass", "fast")


@pytest.fixture
def sized_node(cluster):
    def report(size):
        cluster.patch("v1", "Node", NODE, None, {"status": {"allocatable": size}}, subresource="status")

    # No controller is there to lift the taint that every new node gets.
    cluster.patch("v1", "Node", NODE, None, {"spec": {"taints": None}})
    report({"cpu": "500", "memory": "500Gi"})
    yield
    report(None)


def test_without_a_default_class_the_database_would_get_no_volume(doctor):
    done = doctor()
    assert (done.code, done.json["healthy"]) == (1, False)
    assert "failed: the database's claim would get no volume: there is no default class" in said(
        done, "Storage"
    )
    assert said(done, "Permissions") == "ok: you may install the operator"


@pytest.mark.slow
def test_a_file_is_checked_for_its_class_its_size_its_placement_and_the_quota(
    doctor, write, cluster, namespace, default_class, sized_node
):
    fine = doctor("-f", write())
    assert fine.code == 0 and "AWX asks for" in said(fine, "Capacity")

    cluster.create(
        manifest("ResourceQuota", "small", api_version="v1", spec={"hard": {"requests.memory": "2Gi"}}),
        namespace,
    )
    large = {"requests": {"memory": "300Gi"}}
    done = doctor("-f", write(postgres_storage_class="fsat", replicas=2, web_resource_requirements=large))
    assert "there is no class fsat; name one of fast" in said(done, "Storage")
    assert said(done, "Capacity").startswith("failed: a pod of demo-web asks for")
    assert said(done, "Quota").startswith("failed: small has too little requests.memory")
    assert "keep demo-task off every node" in said(
        doctor("-f", write(task_node_selector="disk: ssd")), "Capacity"
    )


def test_outdated_crds_are_reported(doctor, request):
    assert "outdated" not in said(doctor(), "CRDs")
    request.getfixturevalue("upstream_crds")
    assert "warning: AWX: outdated, so the API server drops spec.execution_pod_template" in said(
        doctor(), "CRDs"
    )


def test_the_shipped_role_is_enough_and_a_missing_right_is_named(doctor, awx, installed):
    awx.create()
    assert said(doctor(), "Permissions").startswith("ok: service account controller-manager has the")
    rules = [rule for rule in awx.get("Role", "awx-manager-role")["rules"] if "jobs" not in rule["resources"]]
    awx.patch("Role", "awx-manager-role", {"rules": rules})
    assert "may not get/list/watch/create/patch cronjobs" in said(doctor(), "Permissions")


def test_an_operator_that_cannot_start_is_diagnosed(doctor, sandbox, awx, request):
    awx.create()
    with sandbox.node.hold_waiting(awx.namespace):
        request.getfixturevalue("installed")
        assert eventually(lambda: "cannot pull localhost/awx-operator" in said(doctor(), "Operator"))


def test_diff_takes_the_operators_variables_and_status_says_why_it_has_no_log(admin, awx, installed):
    awx.create().patch(
        "ConfigMap", "awx-manager-config", {"data": {"RELATED_IMAGE_AWX_REDIS": "mirror/redis:7"}}
    )
    assert "image: mirror/redis:7" in admin("diff").out
    # The simulated node has no address from which a log could be fetched.
    assert eventually(lambda: "unknown, since the operator's log cannot be read" in admin("status").out)


def unpacked(path):
    with tarfile.open(path) as archive:
        return {item.name.partition("/")[2]: archive.extractfile(item).read().decode() for item in archive}


def test_the_bundle_has_the_evidence_and_no_secret_value(
    doctor, admin, awx, sandbox, shared, account, tmp_path
):
    settings = {"settings": "LDAP_BIND = 'MARK-stale-setting'"}
    with sandbox.node.fail_pods(awx.namespace, "awx-web-*", "FATAL: recorded-password, MARK-variable"):
        replay(awx.client, awx.namespace, "02-minimal", settings)
        spec = {
            "web_extra_env": "- {name: INNOCENT, value: MARK-variable}",
            "extra_settings": [{"setting": "A", "value": "'MARK-setting'"}],
        }
        copy = {"kubectl.kubernetes.io/last-applied-configuration": str(spec)}
        awx.patch("AWX", "awx", {"spec": spec, "metadata": {"annotations": copy}})
        awx.put_secret("late", {"token": "MARK-secret"})
        about = {"kind": "AWX", "name": "awx", "namespace": awx.namespace}
        event = manifest("Event", "e", api_version="v1", involvedObject=about, message="refused MARK-secret")
        awx.client.create(event, awx.namespace)
        eventually(lambda: "FATAL" in str(awx.list("Pod")))
        doctor("--bundle")
        limited = doctor("--bundle", "limited.tgz", kubeconfig=account)

    files, fewer = unpacked(tmp_path / "awx-support.tar.gz"), unpacked(tmp_path / "limited.tgz")
    everything = str(files) + str(fewer)
    marks = ["MARK", "recorded-password", "recorded-secret", base64.b64encode(b"recorded-password").decode()]
    assert [mark for mark in marks if mark in everything] == []
    assert {"doctor.json", f"{awx.namespace}/AWX/awx.yaml", f"{awx.namespace}/Deployment/awx-web.yaml"} < set(
        files
    )
    assert "FATAL: [redacted]" in str(files) and "refused [redacted]" in files["events.txt"]
    assert "awx-admin-password" in files["secrets.yaml"]
    assert "events.txt" not in fewer and "without reading Secrets" in fewer["omitted.txt"]
    assert said(limited, "Capacity").startswith("skipped: ")
    assert (tmp_path / "awx-support.tar.gz").stat().st_mode & 0o777 == 0o600
    assert "exists" in admin("doctor", "--bundle").err
