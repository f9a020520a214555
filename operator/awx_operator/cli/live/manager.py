"""One operator's Deployment, this project's or upstream's."""

import base64
import re
from dataclasses import dataclass
from functools import cached_property

from ansible_operator.config.settings import FALSE_WORDS
from ansible_operator.kube.selectors import Selector
from awx_operator.cli.live.api import Api
from awx_operator.core.findings import Finding
from awx_operator.core.objects import Object, is_terminating, name_of
from awx_operator.diagnosis.workloads import Diagnosis

CONTAINER = "awx-manager"
_REVISION = "pod-template-hash"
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

    @property
    def is_stopped(self) -> bool:
        return not self.deployment["spec"].get("replicas", 1)

    @property
    def is_shard(self) -> bool:
        return bool(self.selector_text)

    @property
    def selector_text(self) -> str:
        return self._flag("--watch-label-selector").strip()

    @cached_property
    def selector(self) -> Selector | None:
        """None if it is not valid."""
        try:
            return Selector.parse(self.selector_text)
        except ValueError:
            return None

    @property
    def lease_namespace(self) -> str:
        return self._flag("--leader-election-namespace") or self.namespace

    @property
    def elects_leader(self) -> bool:
        switches = map(self._flag, ("--leader-elect", "--enable-leader-election"))
        return any(value not in ("", *FALSE_WORDS) for value in switches)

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

    def serves(self, resource: Object) -> bool:
        return self.selector is not None and self.selector.matches(resource["metadata"].get("labels") or {})

    def pods(self) -> list[Object]:
        """Newest first. Shards, and other operators in the namespace, have the same labels."""
        found = self.api.select("Pod", self._pod_labels, namespace=self.namespace)
        own = (pod for pod in found if self._has_made(pod) and not is_terminating(pod))
        return sorted(own, key=lambda pod: pod["metadata"]["creationTimestamp"], reverse=True)

    def trouble(self) -> Finding:
        """For one that is not rolled out. Only the pods of its newest revision are asked."""
        revision = next((pod["metadata"]["labels"][_REVISION] for pod in self.pods()), "")
        narrowed = {"selector": {"matchLabels": self._pod_labels | {_REVISION: revision}}}
        live = self.deployment | {"spec": self.deployment["spec"] | narrowed}
        diagnosis = Diagnosis(self.api.within(self.namespace), self.namespace)
        return diagnosis.workload("Deployment", name_of(live), live, "RollingOut")[0]

    @property
    def _pod_labels(self) -> dict[str, str]:
        return dict(self.deployment["spec"]["selector"].get("matchLabels") or {})

    def _has_made(self, pod: Object) -> bool:
        metadata = pod["metadata"]
        replica_set = f"{name_of(self.deployment)}-{metadata.get('labels', {}).get(_REVISION)}"
        return any(owner["name"] == replica_set for owner in metadata.get("ownerReferences", []))

    def _flag(self, name: str) -> str:
        """Its last value, with `$(NAME)` replaced as the kubelet does. Without a value it is `true`."""
        words, found = [*self.container.get("command", []), *self.container.get("args", [])], ""
        for word, following in zip(words, [*words[1:], "-"], strict=False):
            given, equals, value = word.partition("=")
            if given == name:
                found = value if equals else "true" if following.startswith("-") else following
        return re.sub(r"\$\(([\w.-]+)\)", lambda match: self.variables.get(match[1], match[0]), found)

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
