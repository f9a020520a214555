"""AWX fields: templates that are merged into pods, and what they may not touch."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, ValidationError
from pydantic_core import InitErrorDetails

from awx_operator.core.objects import Object
from awx_operator.spec.base import Model
from awx_operator.spec.kubernetes_shape import DIRECTIVE, Trail, hint, misfits

# The lists that Kubernetes merges item by item, and by what. It replaces any other.
MERGE_KEYS = {
    **dict.fromkeys(["containers", "initContainers", "env", "volumes", "imagePullSecrets"], "name"),
    **dict.fromkeys(["resourceClaims", "schedulingGates"], "name"),
    "volumeMounts": "mountPath",
    "volumeDevices": "devicePath",
    "ports": "containerPort",
    "hostAliases": "ip",
    "topologySpreadConstraints": "topologyKey",
}
EVERY_CONTAINER = "*"
# In a pod these have the AWX's name before them.
PREFIXED = ("web", "task", "ee", "rsyslog")
_OWN_LABEL = re.compile(
    r"app\.kubernetes\.io/(name|component|managed-by|part-of|version|operator-version)|awx\.ansible\.com/.*"
)
_OWN_ANNOTATION = re.compile(r"checksum-.*|awx\.ansible\.com/.*")
_TRUST = "init-bundle-ca-trust"

Problems = Iterator[tuple[Trail, str]]


def short_name(container: Object) -> str:
    """`web` for `awx-web`, whatever the AWX's name is: a restored copy has another."""
    name: str = container["name"]
    last = name.rpartition("-")[2]
    return last if last in PREFIXED and not container.get("image") else name


@dataclass(frozen=True)
class _Pod:
    containers: tuple[str, ...] = ()
    init_containers: tuple[str, ...] = (_TRUST,)
    more_labels: tuple[str, ...] = ()
    must_end: bool = False

    def check(self, template: Object) -> Object:
        problems = list(misfits(template, "V1PodTemplateSpec")) if template else []
        problems = problems or list(_without_keys(template, ())) or list(self._intrusions(template))
        if problems:
            errors = [
                InitErrorDetails(
                    type="value_error", loc=place, input=None, ctx={"error": ValueError(problem)}
                )
                for place, problem in problems
            ]
            raise ValidationError.from_exception_data("template", errors)
        return template

    def _intrusions(self, template: Object) -> Problems:
        metadata, spec = template.get("metadata") or {}, template.get("spec") or {}
        for place, part in ((), template), (("spec",), spec):
            if DIRECTIVE in part:
                yield (*place, DIRECTIVE), "would remove what the pod needs; use it on a single field"
        for key, values in metadata.items():
            if key not in ("labels", "annotations"):
                yield ("metadata", key), "only labels and annotations can be set"
                continue
            own, why = (
                (_OWN_LABEL, "selectors find the pod by the operator's labels")
                if key == "labels"
                else (_OWN_ANNOTATION, "the operator's annotations tell when a pod is outdated")
            )
            for name in values or {}:
                if name == DIRECTIVE or own.fullmatch(str(name)) or name in self.more_labels:
                    yield ("metadata", key, name), f"cannot be set, since {why}; use another key"
        for key in ("restartPolicy", "ephemeralContainers"):
            if key in spec:
                yield ("spec", key), "cannot be set in this pod"
        for key, own_names in ("containers", self.containers), ("initContainers", self.init_containers):
            for index, container in enumerate(spec.get(key) or []):
                for field, problem in self._of_container(container, own_names, key):
                    yield ("spec", key, index, field), problem

    def _of_container(self, container: Object, own: tuple[str, ...], key: str) -> Iterator[tuple[str, str]]:
        is_own = "name" not in container or short_name(container) in (*own, EVERY_CONTAINER)
        if DIRECTIVE in container:
            yield DIRECTIVE, "the operator's containers cannot be removed or replaced, only added to"
        elif is_own and "image" in container:
            yield "image", "is the operator's to set, so that an upgrade is noticed; use the image fields"
        elif not is_own and not container.get("image"):
            listed = ", ".join([*own, f"`{EVERY_CONTAINER}`"])
            yield (
                "name",
                f"is not one of the pod's {key} ({listed}), and a new one needs an image"
                + hint(container["name"], list(own)),
            )
        elif not is_own and self.must_end and key == "containers":
            yield (
                "name",
                "would keep a Job from ending; list it under initContainers, with restartPolicy: Always",
            )


def _without_keys(value: Any, place: Trail) -> Problems:
    if isinstance(value, dict):
        for field, item in value.items():
            # Only these can hold what the operator needs.
            if item is None and (*place, field) in _NEEDED:
                yield (*place, field), "is empty, which would remove the operator's own; leave it out"
            yield from _without_keys(item, (*place, field))
    elif isinstance(value, list):
        key = MERGE_KEYS.get(str(place[-1]))
        for index, item in enumerate(value):
            if key and item.get(key) in (None, "") and item != {DIRECTIVE: "replace"}:
                yield (*place, index), f"needs `{key}`, by which the list is merged"
            yield from _without_keys(item, (*place, index))


_NEEDED = [
    ("metadata",),
    ("spec",),
    *(("metadata", field) for field in ("labels", "annotations")),
    *(("spec", field) for field in ("containers", "initContainers", "volumes")),
]
_WEB = _Pod(("web", "redis", "rsyslog"), (_TRUST, "init", "init-projects"))
_TASK = _Pod(("task", "ee", "redis", "rsyslog"), (_TRUST, "init-database", "init-receptor", "init-projects"))
_POSTGRES = _Pod(("postgres",), ("init",), ("app.kubernetes.io/instance",))
_JOB = _Pod(more_labels=("job-name", "controller-uid"), must_end=True)
_EXECUTION = _Pod(("worker",), more_labels=("ansible-awx", "ansible-awx-job-id"))


class PodTemplates(Model):
    """Pod templates"""

    web_pod_template: Annotated[Object, AfterValidator(_WEB.check)] = {}
    """`metadata` and `spec` to merge into web pods. The containers are `web`, `redis` and `rsyslog`."""
    task_pod_template: Annotated[Object, AfterValidator(_TASK.check)] = {}
    """The same for task pods, whose containers are `task`, `ee`, `redis` and `rsyslog`."""
    postgres_pod_template: Annotated[Object, AfterValidator(_POSTGRES.check)] = {}
    """The same for the managed database, whose container is `postgres`."""
    maintenance_pod_template: Annotated[Object, AfterValidator(_JOB.check)] = {}
    """The same for the operator's Jobs, such as migrations and backups. Name their containers as `*`."""
    execution_pod_template: Annotated[Object, AfterValidator(_EXECUTION.check)] = {}
    """The same for the pods in which AWX runs playbooks, whose container is `worker`. It replaces the pod
    specification of the container group `default`."""
