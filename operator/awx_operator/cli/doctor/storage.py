"""Will each claim get a volume?"""

from collections.abc import Iterator

from awx_operator.cli.doctor.check import Result, Subject
from awx_operator.core.objects import Object, name_of
from awx_operator.spec.values import amount

_DEFAULT_MARKS = (
    "storageclass.kubernetes.io/is-default-class",
    "storageclass.beta.kubernetes.io/is-default-class",
)
_BY_HAND = "kubernetes.io/no-provisioner"


def check_storage(subject: Subject) -> Iterator[Result]:
    classes = {name_of(item): item for item in subject.api.select("StorageClass")}
    marked = [item for item in classes.values() if _is_default(item)]
    # Of several, Kubernetes takes the newest.
    default = max(marked, key=lambda item: item["metadata"]["creationTimestamp"], default=None)
    failures = [
        Result("failed", f"{claim} would get no volume: {problem}")
        for claim, spec in _waiting_claims(subject)
        if (problem := _problem(subject, spec, classes, name_of(default) if default else ""))
    ]
    yield from failures
    if default:
        growth = "" if default.get("allowVolumeExpansion") else "; its volumes cannot grow"
        yield Result("ok", f"the default class is {name_of(default)} ({default['provisioner']}){growth}")
    elif not failures:
        yield Result("warning", "there is no default class, so each new claim, a backup's too, must name one")


def _is_default(item: Object) -> bool:
    return any(item["metadata"].get("annotations", {}).get(mark) == "true" for mark in _DEFAULT_MARKS)


def _waiting_claims(subject: Subject) -> Iterator[tuple[str, Object]]:
    existing = {name_of(claim): claim for claim in subject.api.select("PersistentVolumeClaim")}
    prefixes = tuple(f"-{name_of(awx)}-" for awx in subject.instances)
    for name, claim in existing.items():
        if claim.get("status", {}).get("phase") == "Pending" and any(mark in f"-{name}" for mark in prefixes):
            yield f"claim {name}", claim["spec"]
    for item in subject.still_to_make("PersistentVolumeClaim"):
        yield f"claim {name_of(item)}", item["spec"]
    for item in subject.still_to_make("StatefulSet"):
        for template in item["spec"]["volumeClaimTemplates"]:
            if f"{name_of(template)}-{name_of(item)}-0" not in existing:
                yield "the database's claim", template["spec"]


def _problem(subject: Subject, spec: Object, classes: dict[str, Object], default: str) -> str:
    name = spec.get("storageClassName", default)
    if name in classes and classes[name]["provisioner"] != _BY_HAND:
        return ""
    if any(_suits(volume, spec, name) for volume in subject.api.select("PersistentVolume")):
        return ""
    if name in classes:
        return f"class {name} makes no volumes, and none that is free fits; create a PersistentVolume"
    choices = f"name one of {', '.join(classes)} in the spec" if classes else "install a storage provisioner"
    if name:
        return f"there is no class {name}; {choices}"
    lack = "it asks for no class" if "storageClassName" in spec else "there is no default class"
    return f"{lack}, and no free PersistentVolume fits; {choices}"


def _suits(volume: Object, claim: Object, class_name: str) -> bool:
    spec = volume["spec"]
    return (
        volume.get("status", {}).get("phase") not in ("Bound", "Released", "Failed")
        and spec.get("storageClassName", "") == class_name
        and set(claim["accessModes"]) <= set(spec["accessModes"])
        and amount(spec["capacity"]["storage"]) >= amount(claim["resources"]["requests"]["storage"])
    )
