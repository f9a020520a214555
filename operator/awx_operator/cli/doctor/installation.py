"""The namespace, the operator's Deployment, and the resources that it serves."""

from collections.abc import Iterator

from awx_operator.cli.doctor.check import Result, Subject
from awx_operator.cli.health.verdict import verdict
from awx_operator.plan.cluster import is_terminating, name_of
from awx_operator.plan.diagnosis import Diagnosis, is_rolled_out
from awx_operator.spec.crd import KINDS

_POD_SECURITY = "pod-security.kubernetes.io/enforce"


def check_namespace(subject: Subject) -> Iterator[Result]:
    name = subject.api.namespace
    live = subject.api.get("Namespace", name)
    if live is None:
        yield Result("warning", f"{name} does not exist yet")
    elif is_terminating(live):
        yield Result("failed", f"{name} is being deleted")
    elif live["metadata"].get("labels", {}).get(_POD_SECURITY) == "restricted":
        cure = "set security_context_settings and postgres_security_context_settings to meet it"
        yield Result(
            "warning", f"{name} enforces Pod Security `restricted`, which refuses default pods; {cure}"
        )
    else:
        yield Result("ok", f"{name} exists")


def check_operator(subject: Subject) -> Iterator[Result]:
    if not (manager := subject.manager):
        problem = (
            f"found no operator Deployment that watches namespace {subject.api.namespace}; choose another "
            "with -n, install the operator, or add this one to its WATCH_NAMESPACE"
        )
        yield Result("warning", problem)
        return
    live, image = manager.deployment, manager.container["image"]
    if not live["spec"].get("replicas", 1):
        yield Result("failed", f"{manager} is scaled to zero; scale it to 1")
    elif is_rolled_out(live):
        yield Result("ok", f"{manager} runs {image}")
    else:
        diagnosis = Diagnosis(subject.api.within(manager.namespace), manager.namespace)
        cause = diagnosis.workload("Deployment", name_of(live), live, "RollingOut")[0]
        yield Result("failed" if cause.severity == "stalled" else "warning", cause.message)
    if manager.is_upstream:
        yield Result("warning", "it is upstream's; `awx-operator diff` shows what switching would change")
    if any("gcr.io/kubebuilder/" in item["image"] for item in manager.pod_spec["containers"]):
        yield Result(
            "warning", "the image of its kube-rbac-proxy can no longer be pulled; apply config/default"
        )


def check_resources(subject: Subject) -> Iterator[Result]:
    for kind in KINDS:
        for resource in subject.api.select(kind.name):
            found, title = verdict(subject.api, resource), f"{kind.name} {name_of(resource)}"
            if found.state != "Ready":
                message = ": ".join(filter(None, [title, found.reason, found.message]))
                yield Result("failed" if found.state == "Stalled" else "warning", message)
            elif kind.name == "AWX":
                yield Result("ok", f"{title} is ready")
