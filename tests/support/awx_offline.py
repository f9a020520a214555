"""Builders' inputs, made without a cluster."""

from awx_operator.manifests.inputs import Inputs, Secret
from awx_operator.manifests.instance import Instance
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.environment import Environment
from awx_operator.spec.parse import parse_spec

MANAGED = {
    "host": "h",
    "port": "5432",
    "database": "awx",
    "username": "awx",
    "password": "p",
    "type": "managed",
}


def parse(name="demo", model=AWXSpec, /, **spec):
    """The model and its warnings."""
    return parse_spec(model, {"metadata": {"name": name, "namespace": "team"}, "spec": spec})


def instance(name="demo", environment=None, /, **spec):
    return Instance(name, parse(name, **spec)[0], Environment(environment or {}))


def secret(name, values):
    return Secret(name, {key: value.encode() for key, value in values.items()})


def inputs(**given):
    """Each argument is the values of the Secret of that name."""
    values = {
        "secret_key": {"secret_key": "k"},
        "database": MANAGED,
        "admin": {"password": "a"},
        "websocket": {"secret": "w"},
        "receptor_ca": {"tls.crt": "c", "tls.key": "k"},
        "work_signing": {"work-private-key.pem": "k"},
    }
    return Inputs(**{role: secret(role.replace("_", "-"), data) for role, data in (values | given).items()})


def container(workload, name):
    pod = workload["spec"]["template"]["spec"]
    return next(item for item in pod["containers"] + pod.get("initContainers", []) if item["name"] == name)


class Observed:
    """A fixed list of objects, as the input of a plan."""

    def __init__(self, objects, groups=frozenset()):
        self._objects, self._groups = objects, groups

    def read(self, references):
        return [
            [item for item in self._objects if self._matches(item, reference)] for reference in references
        ]

    @staticmethod
    def _matches(item, reference):
        labelled = reference.get("labels", {}).items() <= item["metadata"].get("labels", {}).items()
        return (
            item["kind"] == reference["kind"]
            and reference.get("name") in (None, item["metadata"]["name"])
            and labelled
        )

    def api_groups(self):
        return self._groups

    def foresee(self, changes):
        return [change["object"] for change in changes]

    def access(self, api_version, kind):
        return "granted"

    def redacted(self, text):
        return text.replace("SECRET-VALUE", "[redacted]")

    def try_exec(self, pod, container, command):
        return None

    def look(self, lookout, usual, patience):
        return usual

    def conceal(self, secrets):
        pass

    def text(self, path):
        return ""
