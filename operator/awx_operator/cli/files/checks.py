"""Every problem of one resource: its envelope, its shape, and what the operator's models say."""

import re
from collections.abc import Iterator
from functools import cache

from awx_operator.cli.files.documents import Document
from awx_operator.cli.files.problems import Problem
from awx_operator.cli.files.shape import TEXT, TEXT_MAP, mismatches, suggestion
from awx_operator.core.findings import Finding, Stalled
from awx_operator.core.objects import Object
from awx_operator.instance.survey import check_name
from awx_operator.spec.advice import unused_fields
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.base import Model
from awx_operator.spec.crd import GROUP, KINDS, field_schemas
from awx_operator.spec.parse import Mistakes, Place, parse_spec
from awx_operator.spec.values import DNS_NAME

KIND_NAMED = {kind.name: kind for kind in KINDS}
_NAMES_A_SERVICE = ("AWX", "AWXMeshIngress")
_ANY: Object = {"x-kubernetes-preserve-unknown-fields": True}
_METADATA: Object = {
    "type": "object",
    "properties": {
        **dict.fromkeys(["name", "generateName", "namespace"], TEXT),
        **dict.fromkeys(["labels", "annotations"], TEXT_MAP),
        **dict.fromkeys(["uid", "resourceVersion", "generation", "selfLink", "managedFields"], _ANY),
        **dict.fromkeys(["creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"], _ANY),
        **dict.fromkeys(["finalizers", "ownerReferences"], _ANY),
    },
}


def is_ours(item: Object) -> bool:
    """Also when it is only meant to be: a slip in one of the two fields must not skip the checks."""
    return str(item.get("apiVersion")).startswith(GROUP) or str(item.get("kind")) in KIND_NAMED


def check(document: Document) -> list[Problem]:
    item = document.object
    if not (kind := KIND_NAMED.get(str(item.get("kind")))):
        hint = suggestion(str(item.get("kind")), KIND_NAMED)
        return [document.problem(("kind",), f"must be one of {', '.join(KIND_NAMED)}{hint}")]
    problems = [
        document.problem(place, "is given twice; only the last counts") for place in document.repeated
    ]
    if item.get("apiVersion") != f"{GROUP}/{kind.version}":
        problems.append(document.problem(("apiVersion",), f"must be {GROUP}/{kind.version}"))
    spec_schema = _schema(kind.spec)
    parts = dict.fromkeys(["apiVersion", "kind", "status"], _ANY) | {
        "metadata": _METADATA,
        "spec": spec_schema,
    }
    misshapen = dict(mismatches(item, {"properties": parts}, ("",)))
    for (_, *place), message in misshapen.items():
        if len(place) == 1 and place[0] in spec_schema["properties"]:
            message = "belongs under spec; indent it"
        problems.append(document.problem(tuple(place), message))
    problems += _name_problems(document)
    if isinstance(item.get("spec") or {}, dict):
        problems += _spec_problems(document, kind.spec, {place[1:] for place in misshapen})
    return sorted(problems, key=lambda problem: problem.line)


@cache
def _schema(model: type[Model]) -> Object:
    fields = field_schemas(model)
    if "spec_overrides" in fields:
        overrides = {name: field | {"allowEmpty": True} for name, field in field_schemas(AWXSpec).items()}
        fields["spec_overrides"] = {"type": "object", "properties": overrides}
    return {"type": "object", "properties": fields}


def _name_problems(document: Document) -> Iterator[Problem]:
    metadata, place = document.object.get("metadata") or {}, ("metadata", "name")
    if not isinstance(metadata, dict):
        return
    name = metadata.get("name")
    if not name and not metadata.get("generateName"):
        yield document.problem(place, "is required")
    elif isinstance(name, str) and not re.fullmatch(DNS_NAME, name):
        marks = "`-`" if document.object["kind"] in _NAMES_A_SERVICE else "`-` or `.`"
        yield document.problem(place, f"may have only lower-case letters, digits and {marks}")
    elif isinstance(name, str) and document.object["kind"] in _NAMES_A_SERVICE:
        try:
            check_name(document.object)
        except Stalled as problem:
            yield document.problem(place, str(problem).removeprefix("metadata.name: "))


def _spec_problems(document: Document, model: type[Model], reported: set[Place]) -> Iterator[Problem]:
    """Rules that span fields run only once each field is sound, so unsound ones are set aside in turn."""
    metadata = document.object.get("metadata")
    names = {key: str(value) for key, value in metadata.items()} if isinstance(metadata, dict) else {}
    # An unknown field is an error here, and has been reported.
    given = {
        name: value
        for name, value in (document.object.get("spec") or {}).items()
        if name in model.model_fields
    }
    set_aside: set[str] = set()
    while True:
        try:
            spec, findings = parse_spec(model, {"metadata": {"name": "unnamed"} | names, "spec": given})
        except Mistakes as mistakes:
            errors = mistakes.all
        else:
            yield from _warnings(document, spec, findings, set_aside)
            return
        for place, message, _ in errors:
            whole = ("spec", *place)
            follows = set_aside & {*re.findall(r"\w+", message), *place[:1]}
            repeats = any(whole[: len(other)] == other or other[: len(whole)] == whole for other in reported)
            if not follows and not repeats:
                inner = re.fullmatch(r"line (\d+): (.*)", message, re.DOTALL)
                yield (
                    document.problem_inside(whole, int(inner[1]), inner[2])
                    if inner
                    else document.problem(whole, message)
                )
        unsound = {str(place[0]) for place, _, _ in errors if place} & given.keys()
        if not unsound:
            return
        set_aside |= unsound
        given = {name: value for name, value in given.items() if name not in unsound}


def _warnings(
    document: Document, spec: Model, findings: list[Finding], set_aside: set[str]
) -> Iterator[Problem]:
    if isinstance(spec, AWXSpec) and not set_aside:
        findings = [*findings, *unused_fields(spec, managed_database=True, openshift=False)]
        # The range is the cluster's to choose, so the operator leaves this to the API server.
        if spec.nodeport_port and spec.nodeport_port not in range(30000, 32768):
            yield document.problem(
                ("spec", "nodeport_port"), "most clusters allow only 30000 to 32767", "warning"
            )
    for finding in findings:
        words = re.findall(r"[^\s,:;.]+", finding.message)
        field = next((word for word in words if word in spec.model_fields_set), None)
        message = re.sub(rf"^{field}:? ", "", finding.message)
        yield document.problem(("spec", field) if field else ("spec",), message, "warning")
    for place, description in _deprecated(spec, ("spec",)):
        yield document.problem(place, description, "warning")


def _deprecated(value: object, place: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _deprecated(item, (*place, index))
    elif isinstance(value, Model):
        for name in sorted(value.model_fields_set):
            description = " ".join((type(value).model_fields[name].description or "").split())
            if description.startswith("Deprecated"):
                yield (*place, name), f"d{description[1:].rstrip('.')}"
            yield from _deprecated(getattr(value, name), (*place, name))
