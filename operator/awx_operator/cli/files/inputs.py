"""What the files hold, once checked."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from awx_operator.cli import output
from awx_operator.cli.exits import CommandError
from awx_operator.cli.files import helm
from awx_operator.cli.files.checks import check, is_ours
from awx_operator.cli.files.documents import Document, load
from awx_operator.cli.files.kustomize import KUSTOMIZATION_FILES, Kustomization
from awx_operator.cli.files.problems import Problem
from awx_operator.cli.files.shape import TEXT_MAP, mismatches
from awx_operator.cli.masking import Masker
from awx_operator.core.objects import Object
from awx_operator.spec.crd import GROUP


@dataclass(frozen=True)
class Inputs:
    resources: list[Object]
    # Secrets and ConfigMaps, which the resources may name.
    companions: list[Object]
    problems: list[Problem]

    def report_errors(self) -> bool:
        """Whether there are any."""
        errors = [problem for problem in self.problems if problem.is_error]
        for error in errors:
            output.remark(str(error))
        return bool(errors)

    def namespace(self, asked: str | None) -> str | None:
        named = {item["metadata"].get("namespace") for item in self.resources} - {None, ""}
        if len(named | {asked} - {None}) > 1:
            listed = " and ".join(sorted(named))
            beside = f", but -n says {asked}" if asked else "; give one namespace's files at a time"
            raise CommandError(f"the resources are in namespace {listed}{beside}")
        return next(iter(named), asked)

    def companions_in(self, namespace: str) -> list[Object]:
        return [
            item for item in self.companions if item["metadata"].get("namespace") in (None, "", namespace)
        ]


def read_inputs(names: Sequence[str | Kustomization], masker: Masker, *, required: bool = False) -> Inputs:
    if required and not names:
        raise CommandError("there is nothing to read; give -f or -k")
    documents, problems = load(names)
    masker.learn(document.object for document in documents)
    resources, companions = [], []
    for document in documents:
        if is_ours(document.object):
            resources.append(document.object)
            unrendered = next(helm.places_of_actions(document.object), None)
            problems += [document.problem(unrendered, helm.UNRENDERED)] if unrendered else check(document)
        elif _is_companion(document.object):
            problems += (found := list(_companion_problems(document)))
            companions += [] if found else [_as_stored(document.object)]
    hints = [hint for document in documents if (hint := _hint(document))]
    if names and not resources and not problems:
        raise CommandError("; ".join([f"the input holds no resource of {GROUP}", *hints[:1]]))
    for hint in hints:
        output.remark(hint)
    masked = [replace(problem, message=masker.text(problem.message)) for problem in problems]
    return Inputs(resources, companions, masked)


def _hint(document: Document) -> str:
    """For a file that another tool must turn into objects."""
    path = Path(document.file)
    if path.name in KUSTOMIZATION_FILES:
        return f"{path} is a kustomization, which -f does not build; use -k {path.parent}"
    if "kind" not in document.object and (path.name == "Chart.yaml" or "AWX" in document.object):
        return f"{path} belongs to a Helm chart; {helm.CURE}"
    return ""


def _is_companion(item: Object) -> bool:
    named = isinstance(item.get("metadata"), dict) and isinstance(item["metadata"].get("name"), str)
    return named and item.get("apiVersion") == "v1" and item.get("kind") in ("Secret", "ConfigMap")


def _companion_problems(document: Document) -> Iterator[Problem]:
    item = document.object
    for field in ("data", "stringData", "binaryData"):
        wrong = [document.problem(*found) for found in mismatches(item.get(field), TEXT_MAP, (field,))]
        yield from wrong
        encoded = field == ("data" if item["kind"] == "Secret" else "binaryData")
        for key, value in (item.get(field) or {}).items() if encoded and not wrong else ():
            try:
                base64.b64decode("".join((value or "").split()), validate=True)
            except ValueError:
                yield document.problem((field, key), "is not base64; encode it, or move it to stringData")


def _as_stored(item: Object) -> Object:
    def texts(field: str) -> dict[str, str]:
        return {key: value or "" for key, value in (item.get(field) or {}).items()}

    encoded = {key: base64.b64encode(text.encode()).decode() for key, text in texts("stringData").items()}
    envelope = {key: item[key] for key in ("apiVersion", "kind", "metadata")}
    return envelope | {"data": texts("data") | encoded, "binaryData": texts("binaryData")}
