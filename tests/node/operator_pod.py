"""The operator as it is deployed on the node."""

import json

from kube_sandbox import load_objects
from node.cluster import is_ready
from support.deployment import IMAGE, MANAGER, NAMESPACE
from support.paths import ROOT, SHARED
from support.waiting import eventually


class Operator:
    def __init__(self, node):
        self.node = node

    def install(self, overlay="default"):
        self.node.kubectl("apply", "--kustomize", ROOT / "config" / overlay, namespace=None)
        return self.wait()

    def install_upstream_objects(self, image=IMAGE):
        """Upstream's CRDs, Role and Deployment, with this image and without the sidecar."""
        objects = list(load_objects(SHARED / "upstream/schemas"))
        pod = next(obj for obj in objects if obj["kind"] == "Deployment")["spec"]["template"]["spec"]
        pod["containers"] = [
            one | {"image": image} for one in pod["containers"] if one["name"] == "awx-manager"
        ]
        everything = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        self.node.kubectl("apply", "-f", "-", stdin=everything, namespace=None)
        return self.wait()

    def wait(self):
        self.node.kubectl("rollout", "status", f"deployment/{MANAGER}", "--timeout=180s")
        eventually(lambda: self.logs("Operator is ready"), timeout=90, interval=1)
        return self

    def pods(self):
        return self.node.pods("control-plane=controller-manager")

    def leader(self):
        """The pod that holds the Lease, once that is a ready one."""

        def holder():
            lease = self.node.client.get("coordination.k8s.io/v1", "Lease", "awx-operator", NAMESPACE)
            name = (lease or {}).get("spec", {}).get("holderIdentity", "").partition("_")[0]
            return next(
                (pod for pod in self.pods() if pod["metadata"]["name"] == name and is_ready(pod)), None
            )

        return eventually(holder, timeout=120, interval=0.5)

    def exec(self, *command, stdin=""):
        return self.node.kubectl("exec", "-i", self.leader()["metadata"]["name"], "--", *command, stdin=stdin)

    def logs(self, msg, pod=None):
        """The records with this message, by default from the leader."""
        lines = self.node.kubectl("logs", (pod or self.leader())["metadata"]["name"]).splitlines()
        records = (json.loads(line) for line in lines if line.startswith("{"))
        return [record for record in records if record.get("msg") == msg]
