"""Starting on what upstream left, replayed from its recorded objects. The node is simulated."""

import pytest

from awx_operator.diagnosis.workloads import is_rolled_out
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
    """What a take-over must leave as it is, in the whole namespace."""
    secrets = {item["metadata"]["name"]: item["data"] for item in awx.list("Secret")}
    secrets = {
        name: data
        for name, data in secrets.items()
        if not name.endswith(("-app-credentials", "-key-in-use", "-served-spec"))
    }
    claims = [(item["metadata"]["uid"], item["spec"]) for item in awx.list("PersistentVolumeClaim")]
    database_pods = [
        pod["metadata"]["uid"] for pod in awx.list("Pod") if "postgres" in pod["metadata"]["name"]
    ]
    database = [item["spec"] for item in awx.list("StatefulSet")]
    services = [item["spec"] for item in awx.list("Service")]
    return secrets, claims, database_pods, database, services, awx.names("Job")


def reported(awx):
    return {
        key: value
        for key, value in awx.status.items()
        if key not in ("conditions", "observedGeneration", "URL", "postgresVersion")
    }


def revisions(awx):
    return [
        int(item["metadata"]["annotations"]["deployment.kubernetes.io/revision"])
        for item in awx.list("Deployment")
    ]


CASES = [
    "04-ingress-hosts-tuning",
    "08-external-database",
    "09-volumes",
    "14-labels-annotations-env",
    "15-replicas-migration",
]


def test_a_take_over_keeps_secrets_claims_and_the_database_and_rolls_once(
    sandbox, cluster, namespace, start_operator
):
    # Their names differ, so one namespace and one operator serve them all.
    instances = [left_by_upstream(cluster, namespace, case) for case in CASES]
    labelled, frozen = instances[-2:]
    frozen.patch("Deployment", "many-task", {"spec": {"replicas": 2}}, subresource="scale")
    before, statuses = lasting(frozen), [reported(awx) for awx in instances]
    mark = sandbox.audit_mark()

    start_operator(OPERATOR)
    frozen.wait_until_ready()
    assert [write for write in writes(sandbox, mark, namespace) if "many" in write] == [
        "patch configmaps/many-operator-state"
    ]
    frozen.change(auto_upgrade=True)
    for awx in instances:
        awx.wait_until_ready()

    eventually(lambda: lasting(frozen) == before)
    assert [reported(awx) for awx in instances] == statuses
    assert revisions(frozen) == [2] * 2 * len(CASES)
    assert frozen.get("Deployment", "many-task")["spec"]["replicas"] == 2, "the autoscaler's count"
    rewritten = [
        *frozen.list("Deployment"),
        *frozen.list("StatefulSet"),
        frozen.get("Secret", "many-app-credentials"),
    ]
    assert UPSTREAM_MANAGER not in str(rewritten) and "last-applied" not in str(rewritten)

    removed = ["additional_labels", "web_extra_env", "host_aliases", "service_account_annotations"]
    labelled.change(**dict.fromkeys(removed)).wait_until_ready()
    objects = str(
        [
            labelled.get("Deployment", "meta-web"),
            labelled.get("ServiceAccount", "meta"),
            labelled.get("Service", "meta-service"),
        ]
    )
    assert [
        word
        for word in ("example.com/team", "WEB_FLAG", "hostAliases", "example.com/role")
        if word in objects
    ] == []
    # That changed the database's pod, so its improvements came along.
    assert "readinessProbe" in str(labelled.template("meta-postgres-15", "StatefulSet"))


@pytest.mark.slow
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
