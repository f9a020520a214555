"""An installer's plan over objects that a test lays out, with no cluster."""

from awx_operator.controllers.awx.installer import Installer
from awx_operator.core.objects import manifest
from awx_operator.manifests import postgres
from awx_operator.manifests.claims import database_claim_spec
from awx_operator.manifests.deployments import Deployments
from awx_operator.manifests.parts import secret
from awx_operator.spec.environment import Environment
from support.awx_offline import MANAGED, Observed, inputs, instance

CLAIM = "postgres-15-demo-postgres-15-0"
READY = {"status": {"replicas": 1, "readyReplicas": 1}}


class Scene:
    """An instance as upstream leaves it."""

    def __init__(self, **spec):
        awx = instance(**spec)
        status = {
            "image": awx.images.awx,
            "version": "24.6.1",
            "adminUser": "admin",
            "secretKeySecret": "demo-secret-key",
        }
        self.resource = manifest("AWX", "demo", spec=spec, status=status)
        self.resource["metadata"] |= {"namespace": "team", "uid": "the-awx"}
        self.objects = {}
        self.secret("demo-secret-key", secret_key="first")
        self.secret("demo-postgres-configuration", **MANAGED)
        self.secret("demo-admin-password", password="a")
        self.secret("demo-broadcast-websocket", secret="w")
        self.secret("demo-receptor-ca", **dict.fromkeys(["tls.crt", "tls.key"], "x"))
        self.secret(
            "demo-receptor-work-signing",
            **dict.fromkeys(["work-private-key.pem", "work-public-key.pem"], "x"),
        )
        self.add(postgres.stateful_set(awx, inputs(), database_claim_spec(instance()), None) | READY)
        self.task = self.add(Deployments(awx, inputs()).task() | READY)
        claim = manifest(
            "PersistentVolumeClaim", CLAIM, postgres.selector(awx), spec=database_claim_spec(instance())
        )
        self.claim = self.add(claim | {"status": {"phase": "Bound"}})

    def add(self, item):
        item["metadata"] |= {
            "uid": item["metadata"]["name"],
            "generation": 1,
            "creationTimestamp": f"2024-01-01T00:00:{len(self.objects):02}Z",
        }
        self.objects[item["kind"], item["metadata"]["name"]] = item
        return item

    def secret(self, name, **values):
        self.add(secret(name, {}, {key: value.encode() for key, value in values.items()}))

    def pod(self, name, owner, **status):
        template = owner["spec"]["template"]
        labels = template["metadata"]["labels"] | {"job-name": owner["metadata"]["name"]}
        pod = self.add(
            manifest("Pod", name, labels, spec=template["spec"], status={"phase": "Running", **status})
        )
        pod["metadata"]["ownerReferences"] = [{"kind": owner["kind"], "uid": owner["metadata"]["uid"]}]

    def plan(self, kind=Installer, resource=None):
        return kind(resource or self.resource, Observed(list(self.objects.values())), Environment({}))

    def step(self, name):
        """Its changes, findings or status. The lock, if it asks for that first, is given to it."""
        result = self.plan().take(name)
        if result.again and result.changes[-1]["mode"] == "create":
            lock = self.add(result.changes[-1]["object"])
            result = self.plan().take(name)
            del self.objects["ConfigMap", lock["metadata"]["name"]]
        return result.status or [*result.changes, *result.findings]

    def keep(self, step):
        """Takes the step's record and new objects into the scene, and returns the other changes."""
        changes = self.step(step)
        for change in changes:
            if change["mode"] == "create" or change["object"]["kind"] == "ConfigMap":
                self.add(change["object"])
        return [change for change in changes if change["object"]["kind"] != "ConfigMap"]

    @property
    def state(self):
        return self.objects["ConfigMap", "demo-operator-state"]["data"]

    def warnings(self):
        return "\n".join(finding.message for finding in self.step("input_findings"))
