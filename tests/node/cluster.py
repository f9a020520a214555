"""The real node as a test sees it: the API, kubectl, HTTP to pods, and the audit log."""

import json
import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass

import yaml

from kube_sandbox import Client, audit
from kube_sandbox.errors import ApiError
from kube_sandbox.tools import tool
from support.deployment import ACCOUNT, NAMESPACE
from support.paths import ROOT

NODE_ADDRESS = "10.200.0.1"


@dataclass(frozen=True)
class Answer:
    status: int  # 0 when nothing answered
    text: str

    def json(self):
        assert self.status == 200, self
        return json.loads(self.text)


class Node:
    def __init__(self, lab):
        self.lab = lab
        self.kubeconfig = lab.kubeconfig
        self.client = self._administrator()

    def kubectl(self, *words, stdin="", namespace=NAMESPACE, timeout=400):
        """Its output. A failure is a failed assertion, which `eventually` takes for "not yet"."""
        scope = [f"--namespace={namespace}"] if namespace else []
        command = [tool("kubectl"), f"--kubeconfig={self.kubeconfig}", *scope, *words]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=timeout)
        assert done.returncode == 0, f"kubectl {words}: {done.stdout}{done.stderr}"
        return done.stdout

    def follow_manual(self, page, heading, cwd=None, **variables):
        """Runs the shell blocks under a heading. Returns the variables as they are afterwards."""
        section = (ROOT / "docs" / page).read_text().partition(f"# {heading}\n")[2].partition("\n#")[0]
        blocks = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)
        assert blocks
        env = {
            "KUBECONFIG": self.kubeconfig,
            "PATH": f"{tool('kubectl').parent}:{tool('rclone').parent}:{os.environ['PATH']}",
        }
        env["KUBECACHEDIR"] = self.lab.state / "kubectl"
        script = "\n".join(["set -aeu -o pipefail", "{", *blocks, "} >&2", "env"])
        done = subprocess.run(
            self.lab.in_network("bash", "-c", script),
            cwd=cwd,
            env=env | variables,
            capture_output=True,
            text=True,
            timeout=1200,
        )
        assert done.returncode == 0, done.stderr
        return dict(line.split("=", 1) for line in done.stdout.splitlines())

    def http(self, url, authorization=""):
        """A GET from the node's own network. Certificates are not checked."""
        curl = ["curl", "--silent", "--insecure", "--max-time", "20", "--write-out", "%{http_code}"]
        done = subprocess.run(
            self.lab.in_network(*curl, "--header", "@-", url),
            input=f"Authorization: {authorization}",
            capture_output=True,
            text=True,
        )
        return Answer(int(done.stdout[-3:]), done.stdout[:-3])

    def pods(self, selector="", namespace=NAMESPACE):
        """Those that are not being deleted."""
        pods = self.client.list("v1", "Pod", namespace, label_selector=selector)
        return [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]

    def drop_backups(self):
        """Without their finalizers, since the test's operator may be gone."""
        if self.client.get(
            "apiextensions.k8s.io/v1", "CustomResourceDefinition", "awxbackups.awx.ansible.com"
        ):
            for kind in ("awxbackupschedules", "awxdrills", "awxbackups"):
                with suppress(AssertionError):  # Upstream's CRDs have no schedules.
                    self.kubectl("delete", kind, "--all", "--all-namespaces", "--wait=false", namespace=None)
            for backup in self.client.list("awx.ansible.com/v1beta1", "AWXBackup"):
                address = (
                    backup["apiVersion"],
                    "AWXBackup",
                    backup["metadata"]["name"],
                    backup["metadata"]["namespace"],
                )
                with suppress(ApiError):
                    self.client.patch(*address, {"metadata": {"finalizers": None}})

    def delete_crds(self):
        """With every AWX. The operator's namespace can then be deleted too."""
        keep = "awx.ansible.com/keep"
        self.kubectl("label", "crd,namespace,clusterrole", f"--selector={keep}", f"{keep}-", namespace=None)
        self.kubectl("delete", "--ignore-not-found", "--kustomize", ROOT / "config/crd", namespace=None)

    def audit_mark(self):
        return self.lab.audit_log.stat().st_size

    def audit_events(self, since=0, user=ACCOUNT):
        return [event for event in audit.read(self.lab.audit_log, since) if event.user == user]

    def report(self, namespace=NAMESPACE):
        """What a person would look at first after a failure."""
        parts = [
            self.kubectl("get", "pods,jobs,pvc", namespace=namespace),
            self.kubectl("get", "awx,awxbackups,awxrestores", "--output=wide", namespace=namespace),
            self.kubectl("events", namespace=namespace)[-4000:],
        ]
        for pod in self.pods(namespace=namespace):
            if pod["status"]["phase"] != "Pending":
                words = ["logs", pod["metadata"]["name"], "--all-containers", "--prefix", "--tail=25"]
                parts.append(self.kubectl(*words, "--ignore-errors", namespace=namespace))
        return "\n".join(parts)

    def _administrator(self):
        account = {"kind": "ServiceAccount", "name": "tests", "namespace": "kube-system"}
        objects = [
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "tests"}},
            {
                "apiVersion": "rbac.authorization.k8s.io/v1",
                "kind": "ClusterRoleBinding",
                "metadata": {"name": "tests"},
                "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
                "subjects": [account],
            },
        ]
        self.kubectl(
            "apply", "--server-side", "-f", "-", stdin=yaml.safe_dump_all(objects), namespace="kube-system"
        )
        token = self.kubectl("create", "token", "tests", "--duration=12h", namespace="kube-system")
        server = yaml.safe_load(self.kubeconfig.read_text())["clusters"][0]["cluster"]["server"]
        return Client(server, token.strip(), self.lab.state / "node/pki/ca.crt")


def is_ready(obj):
    conditions = obj.get("status", {}).get("conditions", [])
    return any((condition["type"], condition["status"]) == ("Ready", "True") for condition in conditions)
