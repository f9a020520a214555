"""One AWX resource on a cluster, as a user would handle it."""

import base64
import re
import sys
import time

import yaml

from awx_operator.core.objects import API_VERSIONS
from support.paths import ROOT
from support.waiting import eventually

OPERATOR = [sys.executable, "-m", "awx_operator", "run"]
CRDS = ROOT / "config/crd/bases"
PATIENCE = 300
EXTERNAL_DATABASE = {
    "host": "db.example.org",
    "port": "5432",
    "database": "d",
    "username": "u",
    "password": "db-password",
}


class Resource:
    kind = "AWX"

    def __init__(self, client, namespace, name="demo"):
        self.client, self.namespace, self.name = client, namespace, name

    def create(self, labels=None, **spec):
        metadata = {"name": self.name, "labels": labels or {}}
        resource = {
            "apiVersion": API_VERSIONS[self.kind],
            "kind": self.kind,
            "metadata": metadata,
            "spec": spec,
        }
        self.client.create(resource, self.namespace)
        return self

    def change(self, **spec):
        """None removes a field."""
        self.patch(self.kind, self.name, {"spec": spec})
        return self

    def get(self, kind, name):
        return self.client.get(API_VERSIONS[kind], kind, name, self.namespace)

    def list(self, kind):
        return self.client.list(API_VERSIONS[kind], kind, self.namespace)

    def names(self, kind):
        return sorted(item["metadata"]["name"] for item in self.list(kind))

    def patch(self, kind, name, patch, **options):
        return self.client.patch(API_VERSIONS[kind], kind, name, self.namespace, patch, **options)

    def delete(self, kind, name):
        assert self.client.delete(API_VERSIONS[kind], kind, name, self.namespace)

    def put_secret(self, name, values, **metadata):
        data = {key: base64.b64encode(value.encode()).decode() for key, value in values.items()}
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, **metadata}, "data": data}
        return self.client.apply(secret, self.namespace)

    def secret(self, name):
        return {
            key: base64.b64decode(value).decode() for key, value in self.get("Secret", name)["data"].items()
        }

    @property
    def status(self):
        return self.get(self.kind, self.name).get("status", {})

    def condition(self, kind):
        """Empty unless it is true, and describes the present generation."""
        resource = self.get(self.kind, self.name)
        status, generation = resource.get("status", {}), resource["metadata"]["generation"]
        current = status.get("observedGeneration", generation) == generation
        found = [
            item for item in status.get("conditions", []) if (item["type"], item["status"]) == (kind, "True")
        ]
        return found[0] if found and current else {}

    def wait_for(self, kind, reason=None, saying="", timeout=PATIENCE):
        """The condition's message."""

        def reached():
            found = self.condition(kind)
            assert found and reason in (None, found["reason"]) and saying in found.get("message", ""), (
                self.status
            )
            return found

        return eventually(reached, timeout, interval=0.1).get("message", "")

    def wait_until_ready(self, timeout=PATIENCE):
        self.wait_for("Ready", timeout=timeout)
        return self

    def runs(self, operator):
        return len(operator.find_logs("Run finished", namespace=self.namespace, name=self.name))

    def wait_until_quiet(self, operator):
        """The number of runs, once the operator has said nothing of this namespace for a while."""
        seen = -1
        while seen != (seen := sum(log.get("namespace") == self.namespace for log in operator.logs)):
            time.sleep(1)
        return self.runs(operator)

    def template(self, name, kind="Deployment"):
        return self.get(kind, name)["spec"]["template"]

    def templates(self):
        """Of every workload, by name: pods are replaced exactly when one of these changes."""
        workloads = self.list("Deployment") + self.list("StatefulSet")
        return {item["metadata"]["name"]: item["spec"]["template"] for item in workloads}

    def rolled_since(self, before):
        return {name for name, template in self.templates().items() if template != before[name]}


class Awx(Resource):
    def with_placeholder_keys(self):
        """Saves the seconds that two RSA keys take; no simulated pod reads them."""
        self.put_secret(f"{self.name}-receptor-ca", {"tls.crt": "placeholder", "tls.key": "placeholder"})
        keys = dict.fromkeys(["work-private-key.pem", "work-public-key.pem"], "placeholder")
        self.put_secret(f"{self.name}-receptor-work-signing", keys)
        return self


class MeshIngress(Resource):
    kind = "AWXMeshIngress"


class Backup(Resource):
    kind = "AWXBackup"


class Restore(Resource):
    kind = "AWXRestore"


class Drill(Resource):
    kind = "AWXDrill"


class Schedule(Resource):
    kind = "AWXBackupSchedule"


def documented_example(heading, page="configure"):
    """The spec in the first YAML block under a heading of a page in docs/how-to."""
    section = (ROOT / f"docs/how-to/{page}.md").read_text().partition(f"# {heading}\n")[2]
    return yaml.safe_load(re.search(r"```yaml\n(.*?)```", section, re.DOTALL)[1])["spec"]


def writes(sandbox, mark, namespace):
    """What the operator changed since the mark, apart from its own reports."""
    return [
        f"{event.verb} {event.resource}/{event.name}"
        for event in sandbox.audit_events(mark, namespace=namespace)
        if (event.is_write or (event.is_exec and not event.is_lookout))
        and event.status < 400
        and not event.user_agent.startswith("kube-sandbox")
        and event.resource != "events"
        and event.subresource != "status"
    ]
