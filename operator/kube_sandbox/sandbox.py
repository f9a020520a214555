"""A throw-away Kubernetes cluster: a real control plane and a simulated node."""

import subprocess
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from kube_sandbox import audit
from kube_sandbox.answers import Answer, Answers
from kube_sandbox.audit import AuditEvent
from kube_sandbox.client import Client
from kube_sandbox.control_plane import ADMIN, ControlPlane
from kube_sandbox.errors import ApiError, SandboxError
from kube_sandbox.keeper import Keeper
from kube_sandbox.kubelet import serving_kubelet
from kube_sandbox.node import SimulatedNode
from kube_sandbox.tools import tool


class Sandbox:
    """A context manager. With `node=False`, only etcd and the API server run."""

    def __init__(self, *, node: bool = True) -> None:
        self._wants_node = node
        self._node: SimulatedNode | None = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            keeper = Keeper("kube-sandbox-")
            stack.callback(keeper.close)
            self.directory = keeper.directory
            self._plane = plane = ControlPlane(keeper)
            stack.callback(plane.client.close)
            self.server, self.credentials, self.token = plane.server, plane.credentials, plane.tokens[ADMIN]
            self.kubeconfig = self.credentials.write_kubeconfig(self.server, self.token)
            self.client = Client(
                self.server, self.token, self.credentials.certificate, on_new_kinds=self._restart_controllers
            )
            stack.callback(self.client.close)
            plane.start_etcd()
            plane.start_api_server()
            plane.wait_for("/api/v1/namespaces/default")
            if self._wants_node:
                plane.start_controllers()
                self._node = SimulatedNode(plane.client)
                stack.callback(self._node.stop)
                self._node.start()
                plane.wait_for("/api/v1/namespaces/default/serviceaccounts/default")
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def node(self) -> SimulatedNode:
        if self._node is None:
            raise SandboxError("This sandbox has no node")
        return self._node

    def answer_exec(self, answers: Iterable[Answer]) -> None:
        """From now on, commands in pods get these answers, and a pod's log is empty."""
        port = self._cleanup.enter_context(serving_kubelet(self.credentials, Answers(answers)))
        self.node.attach(None, port)

    def create_namespace(self, prefix: str = "test") -> str:
        """A namespace with a fresh name, in which pods can be made at once."""
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"generateName": f"{prefix}-"}}
        name: str = self.client.create(namespace)["metadata"]["name"]
        account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}
        try:
            self._plane.client.create(account, name)
        except ApiError as error:
            if error.status != 409:  # the controller was faster
                raise
        return name

    def token_for(self, namespace: str, service_account: str, *, seconds: int = 86400) -> str:
        """A new token for a service account that exists."""
        path = self.client.path("v1", "ServiceAccount", service_account, namespace)
        answer = self.client.request("POST", f"{path}/token", {"spec": {"expirationSeconds": seconds}})
        return str(answer["status"]["token"])

    def kubeconfig_for(self, namespace: str, service_account: str) -> Path:
        token = self.token_for(namespace, service_account)
        return self.credentials.write_kubeconfig(self.server, token, namespace)

    def audit_mark(self) -> int:
        """The present moment, for `audit_events(since=...)`."""
        return self._plane.audit_log.stat().st_size

    def audit_events(
        self, since: int = 0, *, user: str | None = None, user_agent: str = "", namespace: str | None = None
    ) -> list[AuditEvent]:
        """Requests, except the control plane's and the node's own. `user_agent` is a prefix."""
        return [
            event
            for event in audit.read(self._plane.audit_log, since)
            if user in (None, event.user)
            and namespace in (None, event.namespace)
            and event.user_agent.startswith(user_agent)
        ]

    def restart_api_server(self) -> None:
        """Kill the API server and wait until a new one is ready, on the same port and data."""
        self._plane.stop("kube-apiserver")
        self._plane.start_api_server()
        self._restart_controllers()

    def compact(self) -> None:
        """Forget history: a watch that resumes from any version seen so far gets 410 Gone."""
        self._plane.compact()

    def kubectl(self, *args: str | Path, stdin: str = "", timeout: float = 120) -> str:
        """Run kubectl as the administrator and return its output."""
        flags = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.directory / 'kubectl'}"]
        done = subprocess.run(
            [tool("kubectl"), *flags, *args], input=stdin, capture_output=True, text=True, timeout=timeout
        )
        if done.returncode:
            raise SandboxError(f"kubectl {' '.join(map(str, args))}: {done.stderr.strip()}")
        return done.stdout

    def _restart_controllers(self) -> None:
        # Left running, they take up to 30 s to find a new kind or to come back from their back-off.
        if self._node:
            self._plane.stop("kube-controller-manager")
            self._plane.start_controllers()
