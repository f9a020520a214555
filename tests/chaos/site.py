"""Everything that one seed runs on."""

import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import yaml

from ansible_operator.process.processes import become_subreaper
from awx_operator.demo.trial import Trial
from chaos.job_pods import JobPods
from chaos.operator_pod import OperatorPod
from chaos.tenant import Tenant
from kube_sandbox import Sandbox, SandboxError
from kube_sandbox.kubelet import serving_kubelet
from kube_sandbox.relay import Relay
from support.paths import ROOT
from support.postgres import BINARIES, running_server

SIMULATED = """\
Real: etcd, kube-apiserver, kube-controller-manager, the operator under its Role, PostgreSQL, an S3 server,
and the scripts that check, back up, restore, hold jobs and re-encrypt. Simulated: the node, every AWX and
database pod, migration and initialisation, AWX's schema, task manager and users, claims (folders), and the
tools that bring objects back."""


class Site:
    """With `home`, the operator watches every namespace, and the instances have that one to themselves."""

    def __init__(self, log, *, source=ROOT, lease_seconds=5, home=None, hurried=True, pods=JobPods):
        self._home_name, self.tenants, self._runtime = home, {}, pods
        self.chores = []  # what else is done during every wait
        self._log, self._source, self._lease_seconds = log, source, lease_seconds
        self._heal_at, self._hurried = None, hurried

    def __enter__(self):
        if BINARIES is None:
            raise SandboxError("This needs Debian's postgresql package")
        become_subreaper()  # so that whatever an operator leaves behind is found
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="chaos-")))
            self._folder, self._server = folder, stack.enter_context(running_server())
            self.sandbox = sandbox = stack.enter_context(Sandbox())
            trial = Trial(sandbox)
            self.client, self.namespace = sandbox.client, self._home_name or trial.namespace
            if self._home_name:
                self._grant_everywhere()
                self.create_namespace(self.namespace)
            self.tenants[self.namespace] = self.home = home = Tenant(
                self.client, self.namespace, folder, self._server
            )
            self.claims, self.databases = home.claims, home.databases
            self.get, self.list, self.patch, self.delete = home.get, home.list, home.patch, home.delete
            self.pods = stack.enter_context(closing(self._runtime(sandbox, self.tenants)))
            port = stack.enter_context(serving_kubelet(sandbox.credentials, self.pods))
            sandbox.node.attach(self.pods, port)
            self.relay = stack.enter_context(Relay(sandbox))
            account = self.relay.kubeconfig_for(trial.namespace, trial.account)
            self.operator = OperatorPod(
                self._source,
                folder,
                self._log,
                account,
                trial.namespace,
                self._lease_seconds,
                everywhere=bool(self._home_name),
                hurried=self._hurried,
            )
            stack.callback(self.operator.close)
            stack.callback(self.relay.heal)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def add_tenant(self, namespace):
        self.create_namespace(namespace)
        self.tenants[namespace] = Tenant(self.client, namespace, self._folder, self._server, prefix=namespace)
        return self.tenants[namespace]

    def create_namespace(self, name):
        self.client.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})

    def _grant_everywhere(self):
        shipped = self.sandbox.kubectl("kustomize", ROOT / "config/overlays/all-namespaces")
        for item in yaml.load_all(shipped, yaml.CSafeLoader):
            if item["kind"].startswith("ClusterRole"):
                self.client.apply(item)

    def heal_after(self, seconds):
        self._heal_at = time.monotonic() + seconds

    @property
    def is_cut_off(self):
        return self._heal_at is not None

    def wait_until(self, check, seconds, interval=0.02):
        """The first true value of `check()`, or None. Meanwhile outages end, and the operator is tended."""
        deadline = time.monotonic() + seconds
        while True:
            if self.pods.errors:
                raise SandboxError(f"The simulated node failed: {self.pods.errors[0]}")
            if self.is_cut_off and time.monotonic() >= self._heal_at:
                self._heal_at = None
                self.relay.heal()
            self.operator.tend()
            for chore in self.chores:
                chore()
            if value := check():
                return value
            if time.monotonic() >= deadline:
                return None
            time.sleep(interval)

    def sleep(self, seconds):
        self.wait_until(lambda: False, seconds)
