"""The commands run in this process. They can reach no cluster but the sandbox."""

import io
import json
import sys
from dataclasses import dataclass

import pytest
import yaml
from cryptography.hazmat.primitives.asymmetric import rsa

from awx_operator.cli import main
from awx_operator.manifests import keys
from support.awx import CRDS, Awx
from support.waiting import eventually

_QUICK_KEY = rsa.generate_private_key(65537, 1024)


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs a command in an empty folder. `typed` is what a person answers at a terminal."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "no-kubeconfig"))
    monkeypatch.setenv("AWX_OPERATOR_TRACEBACK", "1")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setattr(keys, "private_key", lambda: _QUICK_KEY)

    def run(*words, stdin=b"", typed=None):
        stream = io.TextIOWrapper(io.BytesIO(stdin if typed is None else typed.encode()))
        stream.isatty = lambda: typed is not None
        monkeypatch.setattr(sys, "stdin", stream)
        monkeypatch.setattr(sys, "argv", ["awx-operator", *map(str, words)])
        with pytest.raises(SystemExit) as end:
            main()
        return Done(end.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def write(tmp_path):
    """Writes an AWX named demo, after any other objects, and returns the file's name."""

    def write(*others, name="demo", **spec):
        awx = {
            "apiVersion": "awx.ansible.com/v1beta1",
            "kind": "AWX",
            "metadata": {"name": name},
            "spec": spec,
        }
        (tmp_path / "awx.yaml").write_text(yaml.safe_dump_all([*others, awx]))
        return "awx.yaml"

    return write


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
