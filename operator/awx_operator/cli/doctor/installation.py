"""The namespace, the operators' Deployments, and the resources that they serve."""

from collections.abc import Iterator

from awx_operator.cli.doctor.check import Result, Subject
from awx_operator.cli.health.verdict import verdict
from awx_operator.cli.live.manager import Manager
from awx_operator.cli.preview.stage import key_of
from awx_operator.core.objects import Object, is_terminating, name_of
from awx_operator.diagnosis.workloads import is_rolled_out

_POD_SECURITY = "pod-security.kubernetes.io/enforce"


def check_namespace(subject: Subject) -> Iterator[Result]:
    name = subject.api.namespace
    live = subject.api.get("Namespace", name)
    if live is None:
        yield Result("warning", f"{name} does not exist yet")
    elif is_terminating(live):
        yield Result("failed", f"{name} is being deleted")
    elif live["metadata"].get("labels", {}).get(_POD_SECURITY) == "restricted":
        yield Result("ok", f"{name} enforces Pod Security `restricted`, which a new AWX meets by itself")
    else:
        yield Result("ok", f"{name} exists")


def check_operator(subject: Subject) -> Iterator[Result]:
    operators = subject.operators
    if not operators.all:
        problem = (
            f"found no operator Deployment that watches namespace {subject.api.namespace}; choose another "
            "with -n, install the operator, or add this one to its WATCH_NAMESPACE"
        )
        yield Result("warning", problem)
        return
    for manager in operators.all:
        yield _state(manager, subject)
        yield from _advice(manager)
    if operators.are_shards and (left_out := operators.left_out(_as_they_will_be(subject))):
        yield Result("warning", left_out)


def _as_they_will_be(subject: Subject) -> list[Object]:
    return list({key_of(item): item for item in (*subject.live_resources(), *subject.resources)}.values())


def _state(manager: Manager, subject: Subject) -> Result:
    if manager.selector is None:
        problem = f"{manager} has --watch-label-selector `{manager.selector_text}`, which is not a selector"
        return Result("failed", f"{problem}; correct it")
    if manager.is_stopped and _is_needed(manager, subject):
        return Result("failed", f"{manager} is scaled to zero; scale it to 1")
    if manager.is_stopped:
        return Result("ok", f"{manager} is scaled to zero, and no resource depends on it")
    if is_rolled_out(manager.deployment):
        share = f" for `{manager.selector_text}`" if manager.is_shard else ""
        return Result("ok", f"{manager} runs {manager.container['image']}{share}")
    cause = manager.trouble()
    return Result("failed" if cause.severity == "stalled" else "warning", cause.message)


def _is_needed(stopped: Manager, subject: Subject) -> bool:
    running = [manager for manager in subject.operators.all if not manager.is_stopped]
    return not running or any(
        stopped.serves(item) and not any(manager.serves(item) for manager in running)
        for item in _as_they_will_be(subject)
    )


def _advice(manager: Manager) -> Iterator[Result]:
    if manager.is_upstream:
        yield Result("warning", "it is upstream's; `awx-operator diff` shows what switching would change")
    if any("gcr.io/kubebuilder/" in item["image"] for item in manager.pod_spec["containers"]):
        yield Result(
            "warning", "the image of its kube-rbac-proxy can no longer be pulled; apply config/default"
        )


def check_resources(subject: Subject) -> Iterator[Result]:
    for resource in subject.live_resources():
        found, title = verdict(subject.api, resource), f"{resource['kind']} {name_of(resource)}"
        if found.state != "Ready":
            message = ": ".join(filter(None, [title, found.reason, found.message]))
            yield Result("failed" if found.state == "Stalled" else "warning", message)
        elif resource["kind"] == "AWX":
            yield Result("ok", f"{title} is ready")
