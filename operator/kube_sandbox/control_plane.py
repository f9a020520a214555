"""Runs the real etcd, kube-apiserver and kube-controller-manager on loopback."""

import base64
import json
import os
import secrets
import subprocess
import time
from pathlib import Path

import urllib3

from kube_sandbox import audit
from kube_sandbox.client import Client
from kube_sandbox.credentials import Credentials
from kube_sandbox.errors import ApiError, SandboxError
from kube_sandbox.keeper import Keeper
from kube_sandbox.ports import LOOPBACK, free_port
from kube_sandbox.tools import tool

ADMIN = "sandbox-admin"
# The controllers and the simulated node act as this user, which the audit log leaves out.
SYSTEM = "sandbox-system"
START_SECONDS = 120

CONTROLLERS = (
    "clusterrole-aggregation-controller",
    "cronjob-controller",
    "deployment-controller",
    "garbage-collector-controller",
    "job-controller",
    "namespace-controller",
    "persistentvolumeclaim-protection-controller",
    "replicaset-controller",
    "resourcequota-controller",
    "serviceaccount-controller",
    "statefulset-controller",
    "ttl-after-finished-controller",
)


class ControlPlane:
    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper
        self._directory = keeper.directory
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._port = free_port()
        self._etcd = f"http://{LOOPBACK}:{free_port()}"
        self.server = f"https://{LOOPBACK}:{self._port}"
        self.credentials = Credentials(self._directory)
        self.audit_log = self._directory / "audit.log"
        self.tokens = {user: secrets.token_urlsafe() for user in (ADMIN, SYSTEM)}
        self.client = Client(self.server, self.tokens[SYSTEM], self.credentials.certificate)

    def start_etcd(self) -> None:
        peer = f"http://{LOOPBACK}:{free_port()}"
        self._start(
            "etcd",
            f"--data-dir={self._directory / 'etcd'}",
            f"--listen-client-urls={self._etcd}",
            f"--advertise-client-urls={self._etcd}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--unsafe-no-fsync",
        )

    def start_api_server(self) -> None:
        tokens, policy = self._directory / "tokens.csv", self._directory / "audit-policy.json"
        tokens.write_text("".join(f"{t},{user},{user},system:masters\n" for user, t in self.tokens.items()))
        policy.write_text(json.dumps(audit.policy([SYSTEM, "system:apiserver"])))
        self.audit_log.touch()
        self._start(
            "kube-apiserver",
            f"--etcd-servers={self._etcd}",
            f"--bind-address={LOOPBACK}",
            f"--advertise-address={LOOPBACK}",
            f"--secure-port={self._port}",
            "--endpoint-reconciler-type=none",
            f"--tls-cert-file={self.credentials.certificate}",
            f"--tls-private-key-file={self.credentials.key}",
            f"--token-auth-file={tokens}",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={self.credentials.service_account_key}",
            f"--service-account-signing-key-file={self.credentials.service_account_key}",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--allow-privileged",
            f"--audit-policy-file={policy}",
            f"--audit-log-path={self.audit_log}",
            "--audit-log-maxsize=100000",  # marks are offsets, so the file must not rotate
            # The cache needs a newer etcd to stay current, and it would hide a compaction from watches.
            "--watch-cache=false",
            # The simulated kubelet speaks WebSocket alone, so kubectl's must not be translated to SPDY.
            "--feature-gates=WatchList=false,TranslateStreamCloseWebsocketRequests=false",
            "--etcd-compaction-interval=0",
            "--enable-priority-and-fairness=false",
            "--profiling=false",
        )
        self.wait_for("/readyz")

    def start_controllers(self) -> None:
        self._start(
            "kube-controller-manager",
            f"--kubeconfig={self.credentials.write_kubeconfig(self.server, self.tokens[SYSTEM])}",
            f"--controllers={','.join(CONTROLLERS)}",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=200",
            "--kube-api-burst=400",
            "--feature-gates=WatchListClient=false",
        )

    def stop(self, program: str) -> None:
        if process := self._processes.pop(program, None):
            process.kill()
            process.wait()

    def compact(self) -> None:
        # A watch from revision N needs N + 1, so two writes put every earlier version out of reach.
        for _ in range(2):
            written = self._ask_etcd("put", key=base64.b64encode(b"/sandbox/compaction").decode())
        self._ask_etcd("compaction", revision=written["revision"], physical=True)

    def wait_for(self, path: str) -> None:
        """Wait until the API server answers `path`, failing at once if a server has ended."""
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            for program, process in self._processes.items():
                if (code := process.poll()) is not None:
                    raise SandboxError(f"{program} ended with code {code}: {self._last_words(program)}")
            try:
                self.client.request("GET", path)
            except ApiError:
                time.sleep(0.05)
            else:
                return
        last_words = self._last_words("kube-apiserver")
        raise SandboxError(f"kube-apiserver did not serve {path} within {START_SECONDS} s: {last_words}")

    def _ask_etcd(self, operation: str, **body: object) -> dict[str, str]:
        response = urllib3.request("POST", f"{self._etcd}/v3/kv/{operation}", json=body, timeout=30)
        if response.status != 200:
            raise SandboxError(f"etcd refused {operation}: {response.data.decode()}")
        header: dict[str, str] = response.json()["header"]
        return header

    def _start(self, program: str, *flags: str) -> None:
        # etcd reads ETCD_* variables as flags, and this version wants leave to run on Arm.
        env = {"ETCD_UNSUPPORTED_ARCH": "arm64"} if os.uname().machine == "aarch64" else {}
        with self._log(program).open("ab") as log:
            self._processes[program] = self._keeper.spawn(
                [tool(program), *flags], stdout=log, stderr=log, env=env, cwd=self._directory
            )

    def _log(self, program: str) -> Path:
        return self._directory / f"{program}.log"

    def _last_words(self, program: str) -> str:
        return self._log(program).read_text(errors="replace").strip().rpartition("\n")[2]
