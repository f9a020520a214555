"""An instance's life with default settings. The node is simulated."""

import pytest

from support.awx import PATIENCE, Awx, documented_example, writes
from support.awx_offline import container
from support.waiting import consistently, eventually

LAST_TASK = "Run your own tasks now that AWX is up"


def test_a_settled_instance_is_quiet_and_an_unchanged_run_goes_through_the_role_without_a_write(
    sandbox, operator, awx
):
    awx.create(
        labels={"team": "a"},
        additional_labels=["team"],
        ingress_type="ingress",
        ingress_class_name="nginx",
        projects_persistence=True,
        metrics_utility_enabled=True,
        termination_grace_period_seconds=60,
        web_manage_replicas=False,
        web_resource_requirements={"limits": {"cpu": "1000m", "memory": "1024Mi"}},
        web_extra_env="- {name: AWX_COMPONENT, value: twice}\n- {name: EMPTY, value: ''}",
        postgres_data_volume_init=True,
    ).wait_until_ready()
    awx.wait_until_quiet(operator)
    mark, since = sandbox.audit_mark(), len(operator.logs)

    awx.patch("AWX", "demo", {"metadata": {"labels": {"not-copied": "x"}}})

    eventually(lambda: LAST_TASK in str(operator.logs[since:]))
    runs = awx.wait_until_quiet(operator)
    consistently(lambda: awx.runs(operator) == runs, duration=2)
    requests = sandbox.audit_events(mark, namespace=awx.namespace)
    assert [
        item
        for item in requests
        if item.verb not in ("get", "list", "watch") and not item.user_agent.startswith("kube-sandbox")
    ] == []


def test_children_are_put_back_and_what_others_add_stays(sandbox, operator, awx):
    awx.create(service_type="NodePort").wait_until_ready()

    awx.delete("Service", "demo-service")
    service = eventually(lambda: awx.get("Service", "demo-service"))

    sidecar = {
        "op": "add",
        "path": "/spec/template/spec/containers/-",
        "value": {"name": "mesh", "image": "proxy"},
    }
    tamper = {"op": "replace", "path": "/spec/template/spec/containers/1/image", "value": "tampered"}
    awx.patch("Deployment", "demo-web", [sidecar, tamper])
    awx.patch("Service", "demo-service", {"metadata": {"annotations": {"example.org/added": "x"}}})
    eventually(
        lambda: (
            container(awx.get("Deployment", "demo-web"), "demo-web")["image"] == "quay.io/ansible/awx:24.6.1"
        )
    )

    awx.change(service_labels="a: b", web_annotations="c: d").wait_until_ready()
    assert container(awx.get("Deployment", "demo-web"), "mesh")["image"] == "proxy"
    changed = awx.get("Service", "demo-service")
    assert (
        changed["metadata"]["annotations"]["example.org/added"] == "x"
        and changed["spec"]["ports"] == service["spec"]["ports"]
    )
    mark = sandbox.audit_mark()
    awx.wait_until_quiet(operator)
    assert writes(sandbox, mark, awx.namespace) == []


def test_removed_fields_disappear(awx):
    optional = {
        "ingress_type": "ingress",
        "service_type": "LoadBalancer",
        "service_annotations": "a: b",
        "node_selector": "zone: a",
        "termination_grace_period_seconds": 60,
        "metrics_utility_enabled": True,
        "projects_persistence": True,
        "postgres_extra_settings": [{"setting": "work_mem", "value": "8MB"}],
    }
    awx.create(**optional).wait_until_ready()
    assert awx.names("Ingress") == ["demo-ingress"]

    awx.change(**dict.fromkeys(optional)).wait_until_ready()

    service, task = awx.get("Service", "demo-service"), awx.template("demo-task")["spec"]
    assert service["spec"]["type"] == "ClusterIP" and "a" not in service["metadata"]["annotations"]
    assert "nodeSelector" not in task and "pre-stop" not in str(task)
    assert awx.names("Ingress") == []
    assert [name for name in awx.names("ConfigMap") if name.startswith("demo")] == [
        "demo-awx-configmap",
        "demo-operator-state",
    ]
    assert [job["spec"]["suspend"] for job in awx.list("CronJob")] == [True, True]
    assert "demo-projects-claim" in awx.names("PersistentVolumeClaim")


@pytest.mark.slow
def test_invalid_input_changes_nothing_and_clears_by_itself(sandbox, awx):
    mark = sandbox.audit_mark()
    awx.create(task_tolerations="- key: a\n   effect: b")
    assert awx.wait_for("Stalled", "InvalidSpec").startswith("task_tolerations: line 2")

    awx.change(task_tolerations="- {key: a, operator: Sometimes}")
    assert "Sometimes" in awx.wait_for("Stalled", "Rejected", "demo-task")
    awx.change(task_tolerations=None, extra_settings=[{"setting": "X", "value": repr("x" * 1_100_000)}])
    awx.wait_for("Stalled", "Rejected", "demo-awx-configmap")
    awx.change(extra_settings=None, service_type="NodePort", nodeport_port=80)
    awx.wait_for("Stalled", "Rejected", "demo-service")
    assert writes(sandbox, mark, awx.namespace) == []

    awx.change(nodeport_port=None).wait_until_ready()
    mark = sandbox.audit_mark()
    awx.change(deployment_type="other").wait_for("Stalled", "Conflict", "selector")
    assert writes(sandbox, mark, awx.namespace) == []


def test_a_long_name_and_tag_work_and_helms_labels_stay(awx):
    long = Awx(awx.client, awx.namespace, "a" * 63).with_placeholder_keys()
    labels = {"app.kubernetes.io/managed-by": "Helm"}
    long.create(
        labels,
        set_self_labels=False,
        image="awx",
        image_version="V_" + "1" * 60 + "-" * 8,
        metrics_utility_enabled=True,
    )
    long.wait_until_ready()
    resource = long.get("AWX", long.name)
    assert (resource["metadata"]["labels"], resource["metadata"]["generation"]) == (labels, 1)

    Awx(awx.client, awx.namespace, "my.awx").create().wait_for("Stalled", "InvalidSpec", "metadata.name")


def test_a_new_instance_meets_pod_security_restricted_by_itself(cluster, awx):
    cluster.patch(
        "v1",
        "Namespace",
        awx.namespace,
        None,
        {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}},
    )
    awx.put_secret("authorities", {"bundle-ca.crt": "placeholder"})
    awx.create(bundle_cacert_secret="authorities", projects_persistence=True)
    before = awx.wait_until_ready().templates()
    assert before["demo-postgres-15"]["spec"]["containers"][0]["securityContext"]["runAsUser"] == 26
    assert "runAsNonRoot: true" in str(awx.template("demo-configure", "Job")), "for the pods of playbooks"

    awx.delete("ConfigMap", "demo-operator-state")
    eventually(lambda: "'restricted': 'true'" in str(awx.get("ConfigMap", "demo-operator-state")), 60)
    assert awx.wait_until_ready().rolled_since(before) == set()
    assert awx.change(**documented_example("Pod Security")).wait_until_ready().rolled_since(before) == set()


@pytest.mark.slow
def test_an_autoscalers_count_survives_changes_and_a_pause(awx):
    awx.create().wait_until_ready()
    awx.change(web_manage_replicas=False, replicas=2).wait_until_ready()
    awx.patch("Deployment", "demo-web", {"spec": {"replicas": 4}}, subresource="scale")

    def counts():
        return [item["spec"]["replicas"] for item in awx.list("Deployment") + awx.list("StatefulSet")]

    awx.change(
        postgres_resource_requirements={"requests": {"cpu": "20m"}}, uwsgi_processes=2
    ).wait_until_ready()
    assert counts() == [2, 4, 1]
    awx.change(idle_deployment=True).wait_for("Reconciling", "Idle")
    assert counts() == [0, 0, 0]
    awx.change(idle_deployment=False).wait_until_ready()
    assert counts() == [2, 4, 1]


@pytest.mark.slow
def test_auto_upgrade_false_freezes_after_the_first_success_and_diagnosis_goes_on(sandbox, awx):
    awx.create(auto_upgrade=False).wait_until_ready()
    assert awx.status["version"] == "24.6.1"
    before = awx.templates()

    awx.change(image="quay.io/ansible/awx", image_version="24.7.0").wait_for("Warnings", "Frozen")
    assert awx.rolled_since(before) == set() and awx.status["version"] == "24.6.1"
    with sandbox.node.fail_pods(awx.namespace, "demo-web-*", reason="OOMKilled", container="demo-web"):
        awx.wait_for("Stalled", "OutOfMemory", "demo-web")

    awx.delete("Deployment", "demo-task")
    eventually(lambda: awx.status["version"] == "24.7.0", PATIENCE)
