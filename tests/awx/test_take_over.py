"""Starting on what upstream left, replayed from its recorded objects. The node is simulated."""

import pytest

from awx_operator.plan.diagnosis import is_rolled_out
from support.awx import OPERATOR, Awx, writes
from support.awx_cases import UPSTREAM_MANAGER, replay
from support.waiting import eventually

pytestmark = pytest.mark.usefixtures("shared", "crds")


def left_by_upstream(cluster, namespace, case):
    awx = Awx(cluster, namespace, replay(cluster, namespace, case)["metadata"]["name"])
    eventually(lambda: all(map(is_rolled_out, awx.list("Deployment") + awx.list("StatefulSet"))))
    eventually(lambda: all(job["status"].get("succeeded") for job in awx.list("Job")))
    return awx


def lasting(awx):
    """What a take-over must leave as it is."""
    secrets = {item["metadata"]["name"]: item["data"] for item in awx.list("Secret")}
    del secrets[f"{awx.name}-app-credentials"]
    claims = [(item["metadata"]["uid"], item["spec"]) for item in awx.list("PersistentVolumeClaim")]
    database_pods = [
        pod["metadata"]["uid"] for pod in awx.list("Pod") if "postgres" in pod["metadata"]["name"]
    ]
    database = [item["spec"] for item in awx.list("StatefulSet")]
    services = [item["spec"] for item in awx.list("Service")]
    return secrets, claims, database_pods, database, services, awx.names("Job")


def revisions(awx):
    return [
        int(item["metadata"]["annotations"]["deployment.kubernetes.io/revision"])
        for item in awx.list("Deployment")
    ]


@pytest.mark.parametrize(
    "case",
    [
        "04-ingress-hosts-tuning",
        "08-external-database",
        "09-volumes",
        "14-labels-annotations-env",
        "15-replicas-migration",
    ],
)
def test_a_take_over_keeps_secrets_claims_and_the_database_and_rolls_once(
    cluster, namespace, start_operator, case
):
    awx = left_by_upstream(cluster, namespace, case)
    # Case 15 is frozen, and leaves the task pods to an autoscaler.
    awx.change(auto_upgrade=True)
    awx.patch("Deployment", f"{awx.name}-task", {"spec": {"replicas": 2}}, subresource="scale")
    before, status = lasting(awx), awx.status

    operator = start_operator(OPERATOR)
    awx.wait_until_ready().wait_until_quiet(operator)

    assert lasting(awx) == before
    assert revisions(awx) == [2, 2]
    assert {key: awx.status[key] for key in status if key != "conditions"} == {
        key: status[key] for key in status if key != "conditions"
    }
    assert awx.get("Deployment", f"{awx.name}-task")["spec"]["replicas"] == (
        2 if case.startswith("15") else 1
    )
    assert "last-applied" not in str(awx.get("Secret", f"{awx.name}-app-credentials")["metadata"])
    assert UPSTREAM_MANAGER not in str(awx.list("Deployment") + awx.list("StatefulSet"))


def test_upstreams_fields_can_be_removed_and_a_change_brings_the_better_database_pod(
    cluster, namespace, start_operator
):
    awx = left_by_upstream(cluster, namespace, "14-labels-annotations-env")
    start_operator(OPERATOR)
    awx.wait_until_ready()
    assert "readinessProbe" not in str(awx.template("meta-postgres-15", "StatefulSet"))

    removed = [
        "additional_labels",
        "web_extra_env",
        "host_aliases",
        "web_command",
        "service_account_annotations",
    ]
    awx.change(**dict.fromkeys(removed)).wait_until_ready()

    everything = str(
        [awx.get("Deployment", "meta-web"), awx.get("ServiceAccount", "meta"), awx.list("Service")]
    )
    assert [
        word
        for word in ("example.com/team", "WEB_FLAG", "hostAliases", "example.com/role")
        if word in everything
    ] == []
    assert "readinessProbe" in str(awx.template("meta-postgres-15", "StatefulSet"))


def test_a_frozen_instance_is_only_watched(sandbox, cluster, namespace, start_operator):
    awx = left_by_upstream(cluster, namespace, "15-replicas-migration")
    mark = sandbox.audit_mark()
    start_operator(OPERATOR)
    awx.wait_until_ready()
    assert writes(sandbox, mark, namespace) == ["patch configmaps/many-operator-state"]


def test_an_instance_that_upstream_runs_on_fallback_secrets_keeps_them(cluster, namespace, start_operator):
    awx = left_by_upstream(cluster, namespace, "02-minimal")
    awx.change(secret_key_secret="late-key", postgres_configuration_secret="typo")
    awx.put_secret("late-key", {})  # as upstream leaves it
    start_operator(OPERATOR)
    awx.wait_until_ready().wait_for("Warnings", "SecretFallback", "keeps it")

    awx.put_secret("late-key", {"secret_key": "another key"})
    awx.change(replicas=2).wait_until_ready()
    assert (awx.status["secretKeySecret"], awx.status["postgresConfigurationSecret"]) == (
        "awx-secret-key",
        "awx-postgres-configuration",
    )
