"""The shipped CRDs, Role and sample in a sandbox, with the operator as a local process."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

import yaml

from ansible_operator.kube.objects import ANNOTATION_PREFIX
from awx_operator.core.objects import condition
from kube_sandbox import Sandbox, SandboxError, load_objects
from kube_sandbox.client import Object
from kube_sandbox.process import OperatorProcess

T = TypeVar("T")

CHECKOUT = Path(__file__).resolve().parents[3]
AWX = ("awx.ansible.com/v1beta1", "AWX")


class Trial:
    def __init__(self, sandbox: Sandbox) -> None:
        if not (CHECKOUT / "config").is_dir():
            raise SandboxError("This needs the folder config/: run it from a checkout of the repository")
        self.sandbox = sandbox
        self.cluster = sandbox.client
        shipped = list(yaml.safe_load_all(sandbox.kubectl("kustomize", CHECKOUT / "config" / "default")))
        self.cluster.install_crds(shipped)
        for obj in shipped:
            if obj["kind"] == "Deployment":  # the node would not run it
                self.namespace: str = obj["metadata"]["namespace"]
                self.account: str = obj["spec"]["template"]["spec"]["serviceAccountName"]
            elif obj["kind"] != "CustomResourceDefinition":
                self.cluster.apply(obj)

    def start_operator(self, *flags: str, env: Mapping[str, str] | None = None) -> OperatorProcess:
        # Below debug level, a run that changes nothing is not logged.
        return OperatorProcess(
            [sys.executable, "-m", "awx_operator", "run", "--zap-log-level=debug", *flags],
            kubeconfig=self.sandbox.kubeconfig_for(self.namespace, self.account),
            env={"WATCH_NAMESPACE": self.namespace, **(env or {})},
        )

    def get(self, api_version: str, kind: str, name: str) -> Object | None:
        return self.cluster.get(api_version, kind, name, self.namespace)

    def is_ready(self, name: str) -> bool:
        return bool(condition(self.get(*AWX, name) or {}, "Ready"))


def sample() -> Object:
    return next(load_objects(CHECKOUT / "config" / "samples" / "awx-demo.yaml"))


def reconcile_request(annotations: Mapping[str, str] | None = None) -> Object:
    """A merge patch that starts a run, and sets more of the runtime's annotations."""
    values = {"reconcile-requested-at": str(time.time_ns()), **(annotations or {})}
    return {"metadata": {"annotations": {ANNOTATION_PREFIX + key: value for key, value in values.items()}}}


def wait_for(
    operator: OperatorProcess,
    what: str,
    check: Callable[[], T | None],
    timeout: float = 120,
    interval: float = 0.02,
) -> T:
    """The first true value of `check()`."""
    deadline = time.monotonic() + timeout
    while not (value := check()):
        if operator.returncode is not None:
            raise SandboxError(f"The operator ended before {what}. Its last output:\n{operator.tail(10)}")
        if time.monotonic() > deadline:
            raise SandboxError(
                f"Waited {timeout:g} s until {what}. The operator's last output:\n{operator.tail(10)}"
            )
        time.sleep(interval)
    return value


def wait_until_idle(operator: OperatorProcess, quiet: float = 0.5, timeout: float = 120) -> None:
    """Wait until every run has finished and no further one has started for `quiet` seconds."""
    counts: Counter[object] = Counter()

    def count(message: str) -> int:
        counts.update(line.get("msg") for line in operator.logs[counts.total() :])
        return counts[message]

    def stays_idle() -> bool:
        started = count("Run started")
        if started != count("Run finished"):
            return False
        time.sleep(quiet)
        return started == count("Run started")

    wait_for(operator, "its runs had finished", stays_idle, timeout)
