"""What the roles offer as variables. Each is worked out only when a task reads it."""

import os
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

from ansible_operator.plugins import client
from awx_operator.core.findings import Stalled
from awx_operator.instance.course import Course, Setback
from awx_operator.spec.crd import KINDS
from awx_operator.spec.parse import parse_spec
from awx_operator.workflow.hooks import Point

_FOLDER_VARIABLE, _USUAL_FOLDER = "AWX_HOOKS_PATH", "/opt/ansible/hooks"
_SPECS = {kind.name: kind.spec for kind in KINDS}

# Built at import, so that runs forked from the warm parent do not pay for it.
for _kind in KINDS:
    _kind.spec.model_rebuild()
    _kind.status.model_rebuild()
for _model in (Course, Setback):
    _model.model_rebuild()


class Spec(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[str], variables: object = None) -> list[Any]:
        resource = client.resource()
        try:
            return [parse_spec(_SPECS[resource["kind"]], resource)[0].model_dump(mode="json")]
        except Stalled as problem:
            raise AnsibleError(str(problem)) from None


class Hooks(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[str], variables: object = None) -> list[Any]:
        return [hook_files(Path(os.environ.get(_FOLDER_VARIABLE) or _USUAL_FOLDER))]


def hook_files(folder: Path) -> dict[str, list[str]]:
    """By point, the YAML files whose names begin with it, however its two words are joined."""
    files = sorted(file for file in folder.glob("*") if file.suffix.lower() in (".yml", ".yaml"))
    return {
        point.value: [str(file) for file in files if file.name.lower().replace("-", "_").startswith(point)]
        for point in Point
    }
