"""An operator's folder, and its installation in a sandbox."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from benchmarks.contender import Address
from kube_sandbox import Answer, Sandbox, SandboxError, load_objects
from kube_sandbox.client import Object

SETTINGS_FILE = "bench.yaml"
# The benchmark chooses the listeners, and runs a single process.
_LEFT_OUT_FLAGS = re.compile(r"--(metrics-|health-probe|leader-elect|enable-leader|zap-)")


class Settings(BaseModel):
    """What differs from the layout of the Operator SDK. Paths start at the operator's folder."""

    model_config = ConfigDict(extra="forbid")

    install: list[Path] = [Path("config/default")]
    resource: Path = Path("config/samples")
    collections: Path = Path("collections")
    exec: list[Answer] = []
    varies: list[re.Pattern[str]] = []


@dataclass(frozen=True)
class Subject:
    folder: Path
    settings: Settings

    @classmethod
    def read(cls, folder: Path) -> Self:
        file = folder / SETTINGS_FILE
        try:
            given = yaml.safe_load(file.read_bytes()) if file.exists() else None
            return cls(folder.resolve(), Settings.model_validate(given or {}))
        except (ValidationError, yaml.YAMLError) as error:
            raise SandboxError(f"{file}: {error}") from None

    def objects(self, sandbox: Sandbox, path: Path) -> list[Object]:
        source = self.folder / path
        if (source / "kustomization.yaml").exists():
            return list(yaml.safe_load_all(sandbox.kubectl("kustomize", source)))
        return list(load_objects(source))


@dataclass(frozen=True)
class Site:
    """A cluster that has the operator's CRDs, rights and Deployment. Its pod is simulated."""

    subject: Subject
    sandbox: Sandbox
    kubeconfig: Path
    environment: dict[str, str]
    flags: list[str]
    resource: Object

    @property
    def address(self) -> Address:
        metadata = self.resource["metadata"]
        return self.resource["apiVersion"], self.resource["kind"], metadata["name"], metadata["namespace"]


@contextmanager
def installed(subject: Subject) -> Iterator[Site]:
    with Sandbox() as sandbox:
        settings, cluster = subject.settings, sandbox.client
        objects = [obj for path in settings.install for obj in subject.objects(sandbox, path)]
        deployment = next((obj for obj in objects if obj["kind"] == "Deployment"), None)
        if not deployment:
            raise SandboxError(f"{subject.folder}: what `install` names has no Deployment of the operator")
        namespace = deployment["metadata"].get("namespace", "default")
        sandbox.answer_exec(settings.exec)
        cluster.install_crds(objects)
        cluster.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})
        for obj in objects:
            if obj["kind"] != "CustomResourceDefinition":
                cluster.apply(obj, namespace)
        sandbox.kubectl("rollout", "status", f"deployment/{deployment['metadata']['name']}", "-n", namespace)
        pod = cluster.list("v1", "Pod", namespace)[0]
        container = next(c for c in pod["spec"]["containers"] if "rbac-proxy" not in c["name"])
        environment = {item["name"]: _value(item, pod) for item in container.get("env", [])}
        environment["ANSIBLE_COLLECTIONS_PATH"] = str(subject.folder / settings.collections)
        environment["ANSIBLE_ROLES_PATH"] = str(subject.folder / "roles")
        flags = [
            re.sub(r"\$\((\w+)\)", lambda found: environment.get(found[1], found[0]), flag)
            for flag in container.get("args", [])
            if not _LEFT_OUT_FLAGS.match(flag)
        ]
        resource = subject.objects(sandbox, settings.resource)[0]
        resource["metadata"]["namespace"] = namespace
        kubeconfig = sandbox.kubeconfig_for(namespace, pod["spec"]["serviceAccountName"])
        yield Site(subject, sandbox, kubeconfig, environment, flags, resource)


def _value(variable: Object, pod: Object) -> str:
    field = variable.get("valueFrom", {}).get("fieldRef", {}).get("fieldPath", "")
    return str(variable.get("value") or pod["metadata"].get(field.removeprefix("metadata."), ""))
