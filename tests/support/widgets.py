"""A made-up kind for testing the runtime. Each Widget runs the tasks that its test gives it."""

import itertools
import os
import sys
import textwrap
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import psutil
import yaml

from kube_sandbox.process import OperatorProcess
from support.paths import ROOT
from support.waiting import eventually

GROUP, API_VERSION = "test.example.com", "test.example.com/v1"
PREFIX = "ansible.sdk.operatorframework.io/"
SCENARIO_PLAYBOOK = ROOT / "tests/sandbox/runtime/content/scenario.yml"
RUN = [sys.executable, "-m", "ansible_operator", "run"]
# `make test-plain` turns the speed-ups off for every operator that is not given ALL_ON.
SPEEDUPS_OFF = "ANSIBLE_OPERATOR_SPEEDUPS_OFF"
ALL_ON = {SPEEDUPS_OFF: ""}
MODULES_ARE_FORKED = not {"all", "modules"} & set(os.environ.get(SPEEDUPS_OFF, "").split(","))
ON_2_18 = version("ansible-core").startswith("2.18.")
_numbers = itertools.count(1)


def crd(kind, scope="Namespaced", schema=None):
    plural = f"{kind.lower()}s"
    schema = schema or {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    served = {"name": "v1", "served": True, "storage": True, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": scope,
            "names": {"kind": kind, "plural": plural},
            "versions": [served | {"schema": {"openAPIV3Schema": schema}}],
        },
    }


def watch(kind="Widget", **keys):
    content = {} if "role" in keys else {"playbook": str(SCENARIO_PLAYBOOK)}
    return {"group": GROUP, "version": "v1", "kind": kind, **content, **keys}


def write_role(folder, tasks, handlers=None):
    for part, text in {"tasks": tasks, "handlers": handlers}.items():
        if text:
            (folder / part).mkdir(parents=True, exist_ok=True)
            (folder / part / "main.yml").write_text(textwrap.dedent(text))
    return folder


def is_gone(pid):
    """A zombie is not gone."""
    return not psutil.pid_exists(pid)


@contextmanager
def workshop(sandbox, folder, *flags, watches=None, env=None, kubeconfig=None, namespace=None, wait=True):
    """An operator for Widgets, in a namespace of its own."""
    sandbox.client.install_crds(crd("Widget"))
    own_namespace = namespace or sandbox.create_namespace()
    folder.mkdir(exist_ok=True)
    (folder / "watches.yaml").write_text(yaml.safe_dump(watches or [watch()]))
    operator = OperatorProcess(
        [*RUN, "--zap-log-level=debug", *flags],
        kubeconfig=kubeconfig or sandbox.kubeconfig,
        env={"WATCH_NAMESPACE": own_namespace, "ANSIBLE_GATHERING": "explicit", **(env or {})},
        cwd=folder,
    )
    with operator:
        yield Workshop(sandbox, operator.wait_until_ready() if wait else operator, own_namespace, folder)


class Workshop:
    def __init__(self, sandbox, operator, namespace, folder):
        self.sandbox, self.cluster = sandbox, sandbox.client
        self.operator, self.namespace, self.folder = operator, namespace, folder
        self.widgets = []

    def widget(self, tasks=None, *, handlers=None, spec=None, kind="Widget", metadata=None, **annotations):
        """In `tasks`, `{{ here }}` is the Widget's own folder. Keywords become the operator's annotations."""
        name = f"widget-{next(_numbers)}"
        here = self.folder / "roles" / name
        here.mkdir(parents=True)
        write_role(here, tasks or "[]", handlers)
        notes = {PREFIX + key.replace("_", "-"): str(value) for key, value in annotations.items()}
        metadata = {"name": name, "namespace": self.namespace, "annotations": notes, **(metadata or {})}
        spec = {"scenario": str(here), "here": str(here), **(spec or {})}
        widget = Widget(self, kind, name, metadata["namespace"], here)
        self.cluster.create({"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": spec})
        self.widgets.append(widget)
        return widget

    def clear(self):
        """So that one test's failing Widget is not retried all through the next."""
        while self.widgets:
            widget = self.widgets.pop()
            if widget.get():
                widget.patch({"metadata": {"finalizers": None}})
            if widget.get():
                widget.delete()

    def run_processes(self):
        """All but the warm parent."""
        tree = self.operator.descendants()
        warm = self.warm_parent()
        return [process for process in tree if process != warm]

    def warm_parent(self):
        for child in psutil.Process(self.operator.pid).children():
            try:
                if "ansible_operator.runner.warm_parent" in child.cmdline():
                    return child
            except psutil.NoSuchProcess:
                continue
        return None

    def get(self, kind, name, api_version="v1"):
        return self.cluster.get(api_version, kind, name, self.namespace)


class Widget:
    def __init__(self, shop, kind, name, namespace, here):
        self.shop, self.kind, self.name, self.namespace, self.here = shop, kind, name, namespace, here
        self._address = API_VERSION, kind, name

    def get(self):
        return self.shop.cluster.get(*self._address, self.namespace)

    def patch(self, patch):
        return self.shop.cluster.patch(*self._address, self.namespace, patch)

    def delete(self):
        self.shop.cluster.delete(*self._address, self.namespace)

    def conditions(self):
        return {c["type"]: c for c in self.get().get("status", {}).get("conditions", [])}

    def wait_for(self, type_, reason=None, timeout=60):
        def holds():
            condition = self.conditions().get(type_, {})
            return condition.get("status") == "True" and reason in (None, condition["reason"]) and condition

        return eventually(holds, timeout, interval=0.15)

    def logs(self, msg, **fields):
        return self.shop.operator.find_logs(msg, name=self.name, **fields)

    def wait_for_log(self, msg, **fields):
        return self.shop.operator.wait_for_log(msg, name=self.name, **fields)

    def runs(self):
        return self.logs("Run finished")

    def wait_for_runs(self, count, timeout=60):
        eventually(lambda: len(self.runs()) >= count, timeout)
        return self.runs()[count - 1]

    def succeed(self):
        """Wait for the first run, which must go through."""
        run = self.wait_for_runs(1)
        assert run["outcome"] == "succeeded", self.conditions()["Failure"]
        return self

    def run_again(self):
        count = len(self.runs())
        self.patch({"metadata": {"annotations": {PREFIX + "reconcile-requested-at": str(next(_numbers))}}})
        return self.wait_for_runs(count + 1)

    def events(self, reason=None):
        events = self.shop.cluster.list("v1", "Event", self.namespace or "default")
        own = (event for event in events if event["involvedObject"]["name"] == self.name)
        return [event for event in own if reason in (None, event["reason"])]

    def pids(self, file="calls"):
        path = Path(self.here, file)
        return [int(pid) for pid in path.read_text().split()] if path.exists() else []

    def processes(self):
        """The first module, its worker, ansible-playbook and the keeper, without any shells between them."""
        module = psutil.Process(self.pids()[0])
        return [module, *(parent for parent in module.parents() if parent.name() != "sh")][:4]

    def read(self, file):
        return Path(self.here, file).read_text()
