"""The operator touches only what is its resource's own. The node is simulated."""

import pytest

from awx_operator.core.objects import manifest
from support.awx import EXTERNAL_DATABASE, PATIENCE, Awx, MeshIngress, writes
from support.waiting import eventually

pytestmark = pytest.mark.slow
ADOPT = {"metadata": {"annotations": {"awx.ansible.com/adopt": "demo"}}}
PORTS = {"ports": [{"name": "shop", "port": 8080}], "selector": {"app": "shop"}}


def deployment(name):
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
    return manifest(
        "Deployment", name, spec={"selector": {"matchLabels": {"app": name}}, "template": template}
    )


def test_another_applications_objects_stay_as_they_are_until_they_invite_adoption(sandbox, awx):
    theirs = [
        manifest("Service", "demo-service", spec=PORTS),
        *(manifest(k, "demo") for k in ("ServiceAccount", "Role")),
    ]
    for item in theirs:
        awx.client.create(item, awx.namespace)
    mark = sandbox.audit_mark()
    message = awx.create().wait_for("Stalled", "Conflict")
    assert all(f"{item['kind']} {item['metadata']['name']}" in message for item in theirs)
    assert writes(sandbox, mark, awx.namespace) == []

    for item in theirs:
        awx.patch(item["kind"], item["metadata"]["name"], ADOPT)
    awx.wait_until_ready()
    assert awx.get("Role", "demo")["rules"]


def test_a_mesh_ingress_leaves_another_applications_objects_alone(sandbox, awx):
    awx.create().wait_until_ready()
    theirs = awx.client.create(manifest("Service", "hop", spec=PORTS), awx.namespace)
    hop = MeshIngress(awx.client, awx.namespace, "hop").create(deployment_name="demo")
    hop.wait_for("Stalled", "Conflict", "Service hop")
    assert awx.get("Service", "hop") == theirs and not awx.get("Deployment", "hop")
    awx.delete("Service", "hop")
    hop.wait_until_ready()


def test_idling_stops_only_the_instances_own_pods(awx):
    awx.client.create(deployment("demo"), awx.namespace)
    namesake = Awx(awx.client, awx.namespace, "demo-web").with_placeholder_keys()
    awx.create().wait_until_ready()
    namesake.create(idle_deployment=True).wait_for("Reconciling", "Idle")
    assert awx.get("Deployment", "demo-web")["spec"]["replicas"] == 1
    awx.change(idle_deployment=True).wait_for("Reconciling", "Idle")
    replicas = {item["metadata"]["name"]: item["spec"]["replicas"] for item in awx.list("Deployment")}
    assert replicas == {"demo": 1, "demo-web": 0, "demo-task": 0}


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_second_awx_keeps_off_a_database_until_the_first_is_gone(sandbox, awx, elsewhere):
    awx.put_secret("demo-postgres-configuration", EXTERNAL_DATABASE | {"host": f"db.{awx.namespace}.svc"})
    awx.create().wait_until_ready()
    namespace = sandbox.create_namespace() if elsewhere else awx.namespace
    second = Awx(awx.client, namespace, "second").with_placeholder_keys()
    host = f"DB.{awx.namespace}.svc.cluster.local\n" if elsewhere else "db"
    second.put_secret("second-postgres-configuration", EXTERNAL_DATABASE | {"host": host})
    second.create().wait_for("Stalled", "DatabaseInUse", f"{awx.namespace}/demo")
    assert not [name for name in second.names("Job") if name.startswith("second")]
    awx.delete("AWX", "demo")
    second.wait_until_ready().delete("AWX", "second")


def test_a_server_side_apply_of_the_resources_labels_never_conflicts(awx):
    labels = {"app.kubernetes.io/managed-by": "Helm", "app.kubernetes.io/part-of": "platform"}
    resource = manifest("AWX", "demo", labels, spec={})
    path = awx.client.path(resource["apiVersion"], "AWX", "demo", awx.namespace)
    for _ in range(2):
        query = {"fieldManager": "helm"}
        awx.client.request("PATCH", path, resource, query=query, content_type="application/apply-patch+yaml")
        awx.wait_until_ready()
    assert awx.get("AWX", "demo")["metadata"]["labels"]["app.kubernetes.io/component"] == "awx"


def test_the_projects_claim_outlives_the_resource_and_is_still_grown_by_the_next(awx):
    owner = awx.create(projects_persistence=True).wait_until_ready().get("Service", "demo-service")
    # As upstream leaves it.
    owners = {"metadata": {"ownerReferences": owner["metadata"]["ownerReferences"]}}
    uid = awx.patch("PersistentVolumeClaim", "demo-projects-claim", owners)["metadata"]["uid"]
    awx.change(projects_persistence=False).wait_until_ready().delete("AWX", "demo")
    eventually(lambda: not awx.names("Pod") and not awx.get("ConfigMap", "demo-operator-state"), PATIENCE)
    awx.create(projects_persistence=True, projects_storage_size="1Gi").wait_until_ready()
    assert awx.get("PersistentVolumeClaim", "demo-projects-claim")["metadata"]["uid"] == uid
    awx.wait_for("Warnings", "VolumeUnchanged", "cannot shrink")
