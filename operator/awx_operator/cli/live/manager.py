"""The Deployment of the operator that serves a namespace, this project's or upstream's."""

import base64
from dataclasses import dataclass
from functools import cached_property

from awx_operator.cli.live.api import Api, Refused
from awx_operator.plan.cluster import is_terminating, name_of
from awx_operator.spec.base import Object

CONTAINER = "awx-manager"
_LABELS = {"control-plane": "controller-manager"}
_REFERENCES = {"configMap": "ConfigMap", "secret": "Secret"}


@dataclass(frozen=True)
class Manager:
    api: Api
    deployment: Object

    def __str__(self) -> str:
        return f"{self.namespace}/{name_of(self.deployment)}"

    @property
    def namespace(self) -> str:
        return str(self.deployment["metadata"]["namespace"])

    @property
    def pod_spec(self) -> Object:
        return dict(self.deployment["spec"]["template"]["spec"])

    @property
    def container(self) -> Object:
        return next((item for item in self.pod_spec["containers"] if item["name"] == CONTAINER), {})

    @property
    def account(self) -> str:
        return str(self.pod_spec.get("serviceAccountName") or "default")

    @property
    def is_upstream(self) -> bool:
        return "ansible/awx-operator" in self.container["image"]

    @cached_property
    def variables(self) -> dict[str, str]:
        """Those that its manifest sets. The image's own are the defaults of this program."""
        found: dict[str, str] = {}
        for source in self.container.get("envFrom", []):
            for key, kind in _REFERENCES.items():
                if reference := source.get(f"{key}Ref"):
                    values = self._values(kind, reference["name"]).items()
                    found |= {source.get("prefix", "") + name: value for name, value in values}
        for variable in self.container.get("env", []):
            found[variable["name"]] = variable.get("value") or self._resolved(variable.get("valueFrom", {}))
        return found

    def watches(self, namespace: str) -> bool:
        watched = self.variables.get("WATCH_NAMESPACE", "").replace(",", " ").split()
        return not watched or namespace in watched

    def pods(self) -> list[Object]:
        labels = self.deployment["spec"]["selector"].get("matchLabels")
        return [
            pod
            for pod in self.api.select("Pod", labels, namespace=self.namespace)
            # Other operators in the namespace have the same label.
            if not is_terminating(pod)
            and any(item["name"] == CONTAINER for item in pod["spec"]["containers"])
        ]

    def _resolved(self, source: Object) -> str:
        for key, kind in _REFERENCES.items():
            if reference := source.get(f"{key}KeyRef"):
                return self._values(kind, reference["name"]).get(reference["key"], "")
        return self.namespace if source.get("fieldRef", {}).get("fieldPath") == "metadata.namespace" else ""

    def _values(self, kind: str, name: str) -> dict[str, str]:
        data = (self.api.get(kind, name, namespace=self.namespace) or {}).get("data") or {}
        if kind == "Secret":
            return {key: base64.b64decode(value).decode(errors="replace") for key, value in data.items()}
        return dict(data)


def find_manager(api: Api) -> Manager | None:
    """In the namespace itself, else in any that the user may see."""
    for namespace in (api.namespace, ""):
        try:
            for deployment in api.select("Deployment", _LABELS, namespace=namespace):
                manager = Manager(api, deployment)
                if manager.container and manager.watches(api.namespace):
                    return manager
        except Refused as error:
            if namespace or not error.is_forbidden:
                raise
    return None
