"""The names in config/default, and its make targets."""

import os
import subprocess
import tomllib

from kube_sandbox.tools import tool
from support.paths import ROOT

VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
IMAGE = f"localhost/awx-operator:{VERSION}"
NAMESPACE = "awx"
MANAGER = "awx-operator-controller-manager"
ACCOUNT = f"system:serviceaccount:{NAMESPACE}:{MANAGER}"


def make(target, kubeconfig, **variables):
    words = [f"{name}={value}" for name, value in {"KUBECTL": tool("kubectl"), **variables}.items()]
    env = {**os.environ, "KUBECONFIG": str(kubeconfig)}
    subprocess.run(["make", "--silent", target, *words], cwd=ROOT, env=env, check=True, timeout=400)
