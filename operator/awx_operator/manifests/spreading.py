"""Keeping web and task up while a node is lost or drained."""

from awx_operator.core.objects import Object, manifest, pod_spec, present
from awx_operator.manifests.instance import Instance

# No pod has them, so neither has a budget whose labels somebody has copied from the pods.
BUDGET_LABELS = {"awx.ansible.com/budget": "generated"}


def may_spread(instance: Instance, replicas: int) -> bool:
    """Also a single pod, so that scaling up replaces none; but not away from a volume of one node."""
    is_shared = replicas > 1 and instance.spec.projects_storage_access_mode == "ReadWriteMany"
    spec = instance.spec
    has_other_claim = "persistentVolumeClaim" in str(
        [spec.extra_volumes, spec.web_pod_template, spec.task_pod_template]
    )
    return not has_other_claim and (not instance.projects_claim or is_shared)


def is_spread(deployment: Object) -> bool:
    return bool(pod_spec(deployment).get("affinity", {}).get("podAntiAffinity") == _apart(deployment))


def with_spreading(deployment: Object, spread: bool) -> Object:
    """Whoever has rules of their own for it keeps only those."""
    pod = dict(pod_spec(deployment))
    affinity = pod.get("affinity", {})
    if spread and "podAntiAffinity" not in affinity and not pod.get("topologySpreadConstraints"):
        pod["affinity"] = affinity | {"podAntiAffinity": _apart(deployment)}
    elif not spread and is_spread(deployment):
        del pod["affinity"]
        pod |= present(affinity={key: rules for key, rules in affinity.items() if key != "podAntiAffinity"})
    else:
        return deployment
    template = deployment["spec"]["template"] | {"spec": pod}
    return deployment | {"spec": deployment["spec"] | {"template": template}}


def _apart(deployment: Object) -> Object:
    # A spread constraint would turn off the scheduler's own, which spreads over zones too.
    term = {"labelSelector": deployment["spec"]["selector"], "topologyKey": "kubernetes.io/hostname"}
    return {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 50, "podAffinityTerm": term}]}


def disruption_budget(instance: Instance, deployment: str) -> Object:
    body = {
        "selector": {"matchLabels": instance.selector(deployment)},
        "maxUnavailable": 1,
        # A broken AWX must not keep a node from being drained.
        "unhealthyPodEvictionPolicy": "AlwaysAllow",
    }
    return manifest("PodDisruptionBudget", deployment, instance.labels | BUDGET_LABELS, spec=body)


def selects(budget: Object, labels: dict[str, str]) -> bool:
    selector = budget["spec"].get("selector")
    if selector is None:
        return False
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        (labels.get(rule["key"]) in rule["values"] if rule.get("values") else rule["key"] in labels)
        == (rule["operator"] in ("In", "Exists"))
        for rule in selector.get("matchExpressions", [])
    )
