"""Looking into a claim, and putting files on it, as an administrator would."""

import subprocess
from contextlib import contextmanager

from awx_operator.core.objects import manifest
from awx_operator.manifests.parts import claim_volume, mount
from kube_sandbox.tools import tool
from node.lab import STANDIN_NAMES
from support.deployment import NAMESPACE


def make_claim(node, name, namespace=NAMESPACE, **spec):
    body = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}, **spec}
    node.client.create(manifest("PersistentVolumeClaim", name, spec=body), namespace)


@contextmanager
def shell_on(node, claim, namespace=NAMESPACE):
    """A function that runs a command in /backups, as PostgreSQL's user. `upload` is a folder to put there."""
    container = {
        "name": "shell",
        "image": STANDIN_NAMES["postgres"],
        "imagePullPolicy": "Never",
        "command": ["sleep", "3600"],
        "workingDir": "/backups",
        "volumeMounts": [mount("backups", "/backups")],
    }
    pod = {
        "containers": [container],
        "volumes": [claim_volume("backups", claim)],
        "terminationGracePeriodSeconds": 0,
    }
    node.client.create(manifest("Pod", "shell", spec=pod), namespace)
    node.kubectl("wait", "pod/shell", "--for=condition=Ready", "--timeout=120s", namespace=namespace)

    def run(command, upload=None, env=()):
        if upload:
            copy = [
                tool("kubectl"),
                f"--kubeconfig={node.kubeconfig}",
                "cp",
                upload,
                f"{namespace}/shell:/backups",
            ]
            subprocess.run(copy, check=True, timeout=120)
        return node.kubectl("exec", "shell", "--", "env", *env, "bash", "-ec", command, namespace=namespace)

    yield run
    node.kubectl("delete", "pod", "shell", namespace=namespace)
