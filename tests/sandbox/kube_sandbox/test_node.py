import pytest

from support.waiting import consistently, eventually

LABELS = {"app": "web"}


def template(**spec):
    containers = [{"name": "main", "image": "none"}, {"name": "side", "image": "none"}]
    inits = [{"name": "init", "image": "none"}]
    return {
        "metadata": {"labels": LABELS},
        "spec": {"containers": containers, "initContainers": inits, **spec},
    }


def workload(kind, **spec):
    spec = {"selector": {"matchLabels": LABELS}, "template": template(), **spec}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": "web"}, "spec": spec}


def job(**spec):
    spec = {"backoffLimit": 0, "template": template(restartPolicy="Never"), **spec}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "work"}, "spec": spec}


def database():
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return workload("StatefulSet", volumeClaimTemplates=[{"metadata": {"name": "data"}, "spec": claim}])


@pytest.fixture
def status(cluster, namespace):
    return lambda obj: cluster.get(obj["apiVersion"], obj["kind"], obj["metadata"]["name"], namespace)[
        "status"
    ]


@pytest.fixture
def pod_status(cluster, namespace):
    """Wait for a pod whose status has this text in it."""

    def wait(text):
        def matching():
            return [
                pod["status"] for pod in cluster.list("v1", "Pod", namespace) if text in str(pod["status"])
            ]

        return eventually(matching)[0]

    return wait


def test_a_deployment_rolls_out_and_its_pods_go_with_it(sandbox, cluster, namespace):
    cluster.apply(workload("Deployment", replicas=2), namespace)
    sandbox.kubectl("-n", namespace, "rollout", "restart", "deployment/web")
    sandbox.kubectl("-n", namespace, "rollout", "status", "deployment/web", "--timeout=60s")
    assert "Simulated" in cluster.list("v1", "Pod", namespace)[0]["status"]["message"]

    cluster.delete("apps/v1", "Deployment", "web", namespace)
    eventually(lambda: not cluster.list("v1", "Pod", namespace))


def test_a_held_claim_keeps_its_pod_pending(sandbox, cluster, namespace, status, pod_status):
    with sandbox.node.hold_claims(namespace, "data-*", "the pool is full"):
        stateful_set = cluster.apply(database(), namespace)
        assert pod_status("unbound immediate PersistentVolumeClaims")["phase"] == "Pending"
        eventually(
            lambda: "the pool is full" in [e["message"] for e in cluster.list("v1", "Event", namespace)]
        )
    eventually(lambda: status(stateful_set).get("readyReplicas") == 1)
    assert cluster.get("v1", "PersistentVolumeClaim", "data-web-0", namespace)["status"]["phase"] == "Bound"


def test_an_unschedulable_pod_starts_once_released(sandbox, cluster, namespace, status, pod_status):
    with sandbox.node.hold_unscheduled(namespace, "web-*", "no room"):
        deployment = cluster.apply(workload("Deployment"), namespace)
        assert pod_status("no room")["conditions"][0]["reason"] == "Unschedulable"
    eventually(lambda: status(deployment).get("readyReplicas") == 1)


def test_a_hold_touches_only_what_it_names(sandbox, cluster, namespace, status):
    with sandbox.node.hold_unscheduled("default"), sandbox.node.hold_unscheduled(namespace, "other-*"):
        deployment = cluster.apply(workload("Deployment"), namespace)
        eventually(lambda: status(deployment).get("readyReplicas") == 1)


def test_a_waiting_init_container_holds_back_the_others(sandbox, cluster, namespace, pod_status):
    sandbox.node.hold_waiting(namespace, container="init")
    cluster.apply(workload("Deployment"), namespace)
    pod = pod_status("ImagePullBackOff")
    assert pod["phase"] == "Pending"
    assert {c["state"]["waiting"]["reason"] for c in pod["containerStatuses"]} == {"PodInitializing"}


def test_a_ready_pod_can_crash_loop_and_recover(sandbox, cluster, namespace, status, pod_status):
    deployment = cluster.apply(workload("Deployment"), namespace)
    eventually(lambda: status(deployment).get("readyReplicas"))
    with sandbox.node.fail_pods(namespace, exit_code=137, reason="OOMKilled", container="side"):
        main, side = pod_status("CrashLoopBackOff")["containerStatuses"]
        assert main["ready"]
        assert side["lastState"]["terminated"]["reason"] == "OOMKilled"
        eventually(lambda: not status(deployment).get("readyReplicas"))
    eventually(lambda: status(deployment).get("readyReplicas"))


def test_a_job_runs_until_released_then_completes_and_expires(
    sandbox, cluster, namespace, status, pod_status
):
    with sandbox.node.hold_running(namespace, "work-*"):
        work = cluster.create(job(), namespace)
        pod_status("Running")
        consistently(lambda: "succeeded" not in status(work), 0.3)
    eventually(lambda: status(work).get("completionTime"))
    cluster.patch("batch/v1", "Job", "work", namespace, {"spec": {"ttlSecondsAfterFinished": 0}})
    eventually(lambda: cluster.get("batch/v1", "Job", "work", namespace) is None)


def test_a_job_fails_with_a_termination_message(sandbox, cluster, namespace, status, pod_status):
    sandbox.node.fail_pods(namespace, "work-*", "no such table")
    work = cluster.create(job(), namespace)
    eventually(lambda: "Failed" in [condition["type"] for condition in status(work).get("conditions", [])])
    assert pod_status("Failed")["containerStatuses"][0]["state"]["terminated"]["message"] == "no such table"


def test_a_running_job_can_be_deleted(sandbox, cluster, namespace, pod_status):
    sandbox.node.hold_running(namespace)
    cluster.create(job(), namespace)
    pod_status("Running")
    cluster.delete("batch/v1", "Job", "work", namespace)
    eventually(lambda: not cluster.list("v1", "Pod", namespace))
