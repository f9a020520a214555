"""Writes the files that derive from the models: `python -m awx_operator.spec.generate REPOSITORY`."""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import yaml
from pydantic_core import to_jsonable_python

from awx_operator.core.objects import Object
from awx_operator.spec.awx import AWXSpec, AWXStatus
from awx_operator.spec.base import Model
from awx_operator.spec.crd import GROUP, KINDS, definition, field_schemas

_NOTICE = "Generated from operator/awx_operator/spec by `make generate`. Do not edit."


def generated_files() -> dict[str, str]:
    """The text of each file, by its path in the repository."""
    crds = {f"bases/{GROUP}_{kind.plural}.yaml": definition(kind) for kind in KINDS}
    kustomization = {
        "apiVersion": "kustomize.config.k8s.io/v1beta1",
        "kind": "Kustomization",
        "resources": [*crds],
    }
    documents = crds | {"kustomization.yaml": kustomization}
    files = {f"config/crd/{name}": _as_yaml(document) for name, document in documents.items()}
    return files | {"docs/reference/fields.md": "\n".join(_field_reference())}


def _as_yaml(document: Object) -> str:
    unshared = json.loads(json.dumps(document))  # shared parts would come out as YAML aliases
    return f"# {_NOTICE}\n---\n{yaml.safe_dump(unshared, sort_keys=False, width=110)}"


def _field_reference() -> Iterator[str]:
    yield f"<!-- {_NOTICE} -->\n# Fields\n"
    yield "`NAME` is the resource's name. A *YAML mapping* or *YAML list* is a string that holds YAML;"
    yield "[AWX](awx.md#how-values-are-read) has the rules. An empty string counts as not set.\n"
    yield "## AWX\n"
    for group in AWXSpec.__bases__:
        assert issubclass(group, Model)
        yield f"### {group.__doc__}\n"
        yield from _table(group)
    yield "### Status\n"
    yield from _table(AWXStatus)
    for kind in KINDS[1:]:
        yield f"## {kind.name}\n\n{kind.spec.__doc__}\n"
        yield from _table(kind.spec)
        if kind.status.model_fields:
            yield f"### Status of an {kind.name}\n"
            yield from _table(kind.status)


def _table(model: type[Model]) -> Iterator[str]:
    yield "| Field | Type | Default | Meaning |\n|---|---|---|---|"
    for name, schema in field_schemas(model).items():
        field = model.model_fields[name]
        if field.is_required():
            default = "required"
        else:
            value = to_jsonable_python(field.default)
            if isinstance(field.default, Model):
                value = field.default.model_dump(exclude_defaults=True)
            default = "" if value in (None, "", [], {}) else f"`{json.dumps(value)}`"
        yield from _rows(name, schema, default)
    yield ""


def _rows(path: str, schema: Object, default: str = "") -> Iterable[str]:
    yield f"| `{path}` | {_type_name(schema)} | {default} | {schema['description']} |"
    parent = f"{path}[]" if "items" in schema else path
    if not path.endswith("_resource_requirements") and path not in ("backup", "upgrade_backup_options"):
        for name, part in schema.get("items", schema).get("properties", {}).items():
            yield from _rows(f"{parent}.{name}", part)


def _type_name(schema: Object) -> str:
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    if "items" in schema:
        return f"list of {_type_name(schema['items'])}s"
    untyped = "quantity" if "x-kubernetes-int-or-string" in schema else "any"
    return str(schema.get("contentMediaType") or schema.get("type", untyped))


if __name__ == "__main__":
    for relative, text in generated_files().items():
        target = Path(sys.argv[1], relative)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text)
