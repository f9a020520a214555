"""A cluster for the commands to reach."""

import pytest

from support.awx import CRDS, Awx
from support.waiting import eventually


@pytest.fixture(scope="module")
def crds(cluster):
    cluster.install_crds(CRDS)


@pytest.fixture
def admin(cli, sandbox, crds, namespace):
    """Runs a command in the test's namespace."""
    return lambda *words, kubeconfig=sandbox.kubeconfig, **options: cli(
        *words, "--kubeconfig", kubeconfig, "-n", namespace, **options
    )


@pytest.fixture
def awx(cluster, crds, namespace):
    """Not yet created, and no operator is running."""
    return Awx(cluster, namespace)


@pytest.fixture
def upstream_crds(cluster, crds, shared, namespace):
    def keeps_new_fields():
        probe = {"apiVersion": "awx.ansible.com/v1beta1", "kind": "AWX", "metadata": {"name": "probe"}}
        path = cluster.path(probe["apiVersion"], "AWX", namespace=namespace)
        stored = cluster.request(
            "POST", path, probe | {"spec": {"idle_deployment": True}}, query={"dryRun": "All"}
        )
        return "idle_deployment" in stored["spec"]

    cluster.install_crds(shared / "upstream/schemas")
    eventually(lambda: not keeps_new_fields())
    yield
    cluster.install_crds(CRDS)
    eventually(keeps_new_fields)


@pytest.fixture
def account(sandbox, cluster, namespace):
    """The kubeconfig of a service account that may read all but Secrets in the namespace, and no more."""
    core = ["pods", "pods/log", "services", "configmaps", "events", "persistentvolumeclaims"]
    rules = [
        {"apiGroups": [""], "resources": core, "verbs": ["get", "list"]},
        {
            "apiGroups": ["apps", "batch", "networking.k8s.io", "route.openshift.io", "awx.ansible.com"],
            "resources": ["*"],
            "verbs": ["get", "list"],
        },
    ]
    rbac, name = "rbac.authorization.k8s.io", {"name": "viewer"}
    binding = {
        "roleRef": {"apiGroup": rbac, "kind": "Role", **name},
        "subjects": [{"kind": "ServiceAccount", **name}],
    }
    cluster.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": name}, namespace)
    cluster.create({"apiVersion": f"{rbac}/v1", "kind": "Role", "metadata": name, "rules": rules}, namespace)
    cluster.create(
        {"apiVersion": f"{rbac}/v1", "kind": "RoleBinding", "metadata": name, **binding}, namespace
    )
    return sandbox.kubeconfig_for(namespace, "viewer")
