"""The CustomResourceDefinitions, generated from the models."""

from dataclasses import dataclass

from awx_operator.core.objects import API_VERSIONS, Object
from awx_operator.spec.awx import AWXSpec, AWXStatus
from awx_operator.spec.backup import BackupSpec, BackupStatus, RestoreSpec, RestoreStatus
from awx_operator.spec.base import Inert, Model, StoredDefault
from awx_operator.spec.drill import DrillSpec, DrillStatus
from awx_operator.spec.mesh_ingress import MeshIngressSpec
from awx_operator.spec.schedule import ScheduleSpec, ScheduleStatus

GROUP = "awx.ansible.com"
_ANYTHING = {"x-kubernetes-preserve-unknown-fields": True}
# Every resource of a kind goes with its CRD.
_NEVER_PRUNED = {
    "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
    "kustomize.toolkit.fluxcd.io/prune": "disabled",
    "helm.sh/resource-policy": "keep",
}


@dataclass(frozen=True)
class Kind:
    name: str
    plural: str
    spec: type[Model]
    status: type[Model]
    columns: dict[str, str]
    keeps_unknown_fields: bool = True

    @property
    def version(self) -> str:
        return API_VERSIONS[self.name].partition("/")[2]


_OF_AWX = {"AWX": ".spec.deployment_name"}
KINDS = (
    Kind(
        "AWX",
        "awxs",
        AWXSpec,
        AWXStatus,
        {"Version": ".status.version", "URL": ".status.URL"},
        False,
    ),
    Kind(
        "AWXMeshIngress",
        "awxmeshingresses",
        MeshIngressSpec,
        Model,
        _OF_AWX | {"Host": ".spec.external_hostname"},
    ),
    Kind(
        "AWXBackup",
        "awxbackups",
        BackupSpec,
        BackupStatus,
        _OF_AWX | {"Directory": ".status.backupDirectory", "Progress": ".status.progress"},
    ),
    Kind(
        "AWXRestore",
        "awxrestores",
        RestoreSpec,
        RestoreStatus,
        _OF_AWX | {"Backup": ".spec.backup_name", "Progress": ".status.progress"},
    ),
    Kind(
        "AWXBackupSchedule",
        "awxbackupschedules",
        ScheduleSpec,
        ScheduleStatus,
        _OF_AWX
        | {
            "Schedule": ".spec.schedule",
            "Last good": ".status.lastSuccessTime",
            "Last proof": ".status.lastProofTime",
        },
        False,
    ),
    Kind(
        "AWXDrill",
        "awxdrills",
        DrillSpec,
        DrillStatus,
        _OF_AWX
        | {
            "Backup": ".spec.backup_name",
            "Seconds": ".status.durationSeconds",
            "Progress": ".status.progress",
        },
        False,
    ),
)

_RUNTIME_STATUS = {
    "observedGeneration": {"type": "integer", "description": "The generation that the conditions describe."},
    "conditions": {
        "type": "array",
        "description": (
            "Ready, Reconciling, Stalled and Warnings; and upstream's Running, Successful and Failure."
        ),
        "items": {
            "type": "object",
            "properties": {
                key: {"type": "string"}
                for key in ("type", "status", "reason", "message", "lastTransitionTime")
            }
            | {"observedGeneration": {"type": "integer"}},
            **_ANYTHING,
        },
    },
}


def field_schemas(model: type[Model]) -> dict[str, Object]:
    """Each field's structural schema. `contentMediaType` marks YAML inside a string."""
    described = model.model_json_schema()
    schemas = {}
    for name, field in model.model_fields.items():
        schema = schemas[name] = _structural(described["properties"][name], described.get("$defs", {}))
        for mark in field.metadata:
            if mark is StoredDefault:
                schema["default"] = field.default
            elif isinstance(mark, Inert):
                schema["description"] += f" No effect: {mark.why}."
    return schemas


def _structural(schema: Object, definitions: Object) -> Object:
    """Only types and choices: the operator checks the rest, and says more than the API server could."""
    if "anyOf" in schema:
        schema = schema["anyOf"][0] | schema
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]] | schema
    result = {
        key: schema[key]
        for key in ("type", "enum", "contentMediaType", "x-kubernetes-int-or-string")
        if key in schema
    }
    if not result or schema.get("additionalProperties") is True:
        result |= _ANYTHING
    if "description" in schema:
        result["description"] = " ".join(schema["description"].split())
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            result[key] = _structural(schema[key], definitions)
    if "properties" in schema:
        result["properties"] = {
            name: _structural(part, definitions) for name, part in schema["properties"].items()
        }
    return result


def definition(kind: Kind) -> Object:
    unknown = _ANYTHING if kind.keeps_unknown_fields else {}
    fields = field_schemas(kind.spec)
    for field in fields.values():
        for part in (field, *field.get("properties", {}).values()):
            part.pop("contentMediaType", None)
    spec: Object = {"type": "object", **unknown, "properties": dict(sorted(fields.items()))}
    if required := [name for name, field in kind.spec.model_fields.items() if field.is_required()]:
        spec["required"] = required
    ready = '.status.conditions[?(@.type=="Ready")]'
    columns = {"Ready": f"{ready}.status", "Reason": f"{ready}.reason"} | kind.columns
    version = {
        "name": kind.version,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "additionalPrinterColumns": [
            *({"name": name, "type": "string", "jsonPath": path} for name, path in columns.items()),
            {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
            {"name": "Message", "type": "string", "jsonPath": f"{ready}.message", "priority": 1},
        ],
        "schema": {
            "openAPIV3Schema": {
                "type": "object",
                "description": kind.spec.__doc__,
                "properties": {
                    "apiVersion": {"type": "string"},
                    "kind": {"type": "string"},
                    "metadata": {"type": "object"},
                    "spec": spec,
                    "status": {
                        "type": "object",
                        **unknown,
                        "properties": field_schemas(kind.status) | _RUNTIME_STATUS,
                    },
                },
            }
        },
    }
    names = {
        "kind": kind.name,
        "listKind": f"{kind.name}List",
        "plural": kind.plural,
        "singular": kind.name.lower(),
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.plural}.{GROUP}", "annotations": _NEVER_PRUNED},
        "spec": {"group": GROUP, "names": names, "scope": "Namespaced", "versions": [version]},
    }
