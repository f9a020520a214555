"""Are the CRDs there, and as new as this program?"""

from collections.abc import Iterator

import yaml

from awx_operator.cli import content_folder, output
from awx_operator.cli.doctor.check import Result, Subject
from awx_operator.core.objects import Object, condition
from awx_operator.spec.crd import GROUP, KINDS, Kind, definition

_CURE = "apply config/crd with `kubectl apply --server-side --force-conflicts -k`, or upgrade the chart"
_NAMED_FIELDS = 4


def check_crds(subject: Subject) -> Iterator[Result]:
    watches = yaml.safe_load((content_folder() / "watches.yaml").read_text())
    required = {watch["kind"] for watch in watches if not watch.get("optional")}
    current, absent = [], []
    for kind in KINDS:
        live = subject.api.get("CustomResourceDefinition", f"{kind.plural}.{GROUP}")
        if live is None:
            absent.append(kind.name)
        elif problem := _problem(kind, live):
            yield problem
        else:
            current.append(kind.name)
    if absent:
        # Before the install, that is only to be expected.
        needed = required & set(absent) and subject.operators.all
        yield Result("failed" if needed else "warning", f"{', '.join(absent)}: not installed; {_CURE}")
    if current:
        yield Result("ok", f"{', '.join(current)}: up to date")


def is_newer(live: Object, ours: Object) -> bool:
    """Whether a later release of this operator wrote it. Releases add fields, and never take one away."""
    theirs, mine = (item["spec"]["versions"][0]["schema"]["openAPIV3Schema"] for item in (live, ours))
    marks = ours["metadata"]["annotations"].items()
    is_this_operators = marks <= live["metadata"].get("annotations", {}).items()
    return is_this_operators and _fields(mine) < _fields(theirs)


def _fields(schema: Object, path: str = "") -> set[str]:
    inner = schema.get("items", schema).get("properties", {})
    return {path}.union(*(_fields(part, f"{path}.{name}") for name, part in inner.items()))


def _problem(kind: Kind, live: Object) -> Result | None:
    served = [item for item in live["spec"]["versions"] if item["name"] == kind.version and item["served"]]
    if not served or not condition(live, "Established"):
        return Result("failed", f"{kind.name}: version {kind.version} is not served; {_CURE}")
    theirs, ours = (
        item["schema"]["openAPIV3Schema"] for item in (served[0], definition(kind)["spec"]["versions"][0])
    )
    dropped = sorted(_dropped(ours, theirs, ""), key=lambda path: (not path.startswith("spec"), path))
    if not dropped:
        return None
    more = len(dropped) - _NAMED_FIELDS
    listed = ", ".join(dropped[:_NAMED_FIELDS]) + (
        f" and {output.counted(more, 'other field')}" if more > 0 else ""
    )
    return Result("warning", f"{kind.name}: outdated, so the API server drops {listed}; {_CURE}")


def _dropped(ours: Object, theirs: Object, path: str) -> Iterator[str]:
    if "items" in ours:
        yield from _dropped(ours["items"], theirs.get("items", {}), path)
    keeps_any = theirs.get("x-kubernetes-preserve-unknown-fields") or theirs.get("additionalProperties")
    for name, inner in ours.get("properties", {}).items():
        place = f"{path}.{name}".lstrip(".")
        if name in theirs.get("properties", {}):
            yield from _dropped(inner, theirs["properties"][name], place)
        elif not keeps_any and place not in ("apiVersion", "kind", "metadata"):
            yield place
