"""Everything that one seed runs on."""

import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from ansible_operator.plugins.processes import become_subreaper
from awx_operator.demo.trial import Trial
from awx_operator.manifests.parts import API_VERSIONS
from chaos.databases import Databases
from chaos.job_pods import JobPods
from chaos.kubelet import serving_kubelet
from chaos.operator_pod import OperatorPod
from kube_sandbox import Sandbox, SandboxError
from kube_sandbox.relay import Relay
from support.paths import ROOT
from support.postgres import BINARIES, running_server

SIMULATED = """\
Real: etcd, kube-apiserver, kube-controller-manager, the operator under its Role, PostgreSQL, and the
scripts of the backup, removal and restore Jobs. Simulated: the node, every AWX and database pod,
the migration and initialisation Jobs, AWX's schema, and claims (folders)."""


class Site:
    def __init__(self, log, *, source=ROOT, lease_seconds=5):
        self._log, self._source, self._lease_seconds = log, source, lease_seconds
        self._heal_at = None

    def __enter__(self):
        if BINARIES is None:
            raise SandboxError("This needs Debian's postgresql package")
        become_subreaper()  # so that whatever an operator leaves behind is found
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="chaos-")))
            self.claims = folder / "claims"
            self.claims.mkdir()
            self.databases = Databases(stack.enter_context(running_server()))
            self.sandbox = sandbox = stack.enter_context(Sandbox())
            trial = Trial(sandbox)
            self.client, self.namespace = sandbox.client, trial.namespace
            self._pods = stack.enter_context(closing(JobPods(sandbox, self.databases, self.claims)))
            port = stack.enter_context(serving_kubelet(sandbox.credentials, self._pods))
            sandbox.node.attach(self._pods, port)
            self.relay = stack.enter_context(Relay(sandbox))
            account = self.relay.kubeconfig_for(self.namespace, trial.account)
            self.operator = OperatorPod(
                self._source, folder, self._log, account, self.namespace, self._lease_seconds
            )
            stack.callback(self.operator.close)
            stack.callback(self.relay.heal)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def get(self, kind, name):
        return self.client.get(API_VERSIONS[kind], kind, name, self.namespace)

    def list(self, kind):
        return self.client.list(API_VERSIONS[kind], kind, self.namespace)

    def patch(self, kind, name, patch):
        return self.client.patch(API_VERSIONS[kind], kind, name, self.namespace, patch)

    def delete(self, kind, name):
        return self.client.delete(API_VERSIONS[kind], kind, name, self.namespace)

    def heal_after(self, seconds):
        self._heal_at = time.monotonic() + seconds

    @property
    def is_cut_off(self):
        return self._heal_at is not None

    def wait_until(self, check, seconds, interval=0.02):
        """The first true value of `check()`, or None. Meanwhile outages end, and the operator is tended."""
        deadline = time.monotonic() + seconds
        while True:
            if self._pods.errors:
                raise SandboxError(f"The simulated node failed: {self._pods.errors[0]}")
            if self.is_cut_off and time.monotonic() >= self._heal_at:
                self._heal_at = None
                self.relay.heal()
            self.operator.tend()
            if value := check():
                return value
            if time.monotonic() >= deadline:
                return None
            time.sleep(interval)

    def sleep(self, seconds):
        self.wait_until(lambda: False, seconds)
