"""A plan's reads and writes, as calls to the operator that runs the playbook."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ansible_operator.plugins import client
from awx_operator.core.changes import Change
from awx_operator.core.cluster import Access, Lookout, named
from awx_operator.core.findings import Condition, Finding
from awx_operator.core.objects import Object
from awx_operator.workflow.steps import Refused


class OperatorCache:
    def read(self, references: Sequence[Mapping[str, Any]]) -> list[list[Object]]:
        return client.read(references)

    def api_groups(self) -> set[str]:
        return client.api_groups()

    def exec_output(self, pod: str, container: str, command: Sequence[str], given: bytes = b"") -> bytes:
        return client.exec_output(pod, container, command, given)

    def try_exec(self, pod: str, container: str, command: Sequence[str]) -> bytes | None:
        try:
            return client.exec_output(pod, container, command)
        except client.OperatorError:
            return None

    def look(self, lookout: Lookout, usual: str, patience: float) -> str:
        return client.look(lookout, usual, patience)

    def foresee(self, changes: Sequence[Change]) -> list[Object]:
        return list(client.call("apply", {"objects": changes, "dry_run": True, "foresee": True})["foreseen"])

    def access(self, api_version: str, kind: str) -> Access:
        found: Access = client.call("access", {"apiVersion": api_version, "kind": kind})["access"]
        return found

    def redacted(self, text: str) -> str:
        return str(client.call("redact", {"text": text})["text"])

    def conceal(self, secrets: Sequence[str]) -> None:
        # The operator redacts whatever a run has read.
        client.read([named("Secret", name) for name in secrets])

    def text(self, path: str) -> str:
        try:
            return client.get_text(path)
        except client.OperatorError:
            return ""


class OperatorEffector:
    def __init__(self) -> None:
        self.has_ended = False
        self.written: list[Object] = []

    def apply(self, changes: Sequence[Change], *, is_trial: bool) -> bool:
        try:
            answer = client.call("apply", {"objects": changes, "dry_run": is_trial})
        except client.OperatorError as error:
            raise Refused(str(error)) from error
        self.has_ended = answer["ends_run"]
        written = [] if is_trial else [item for item in answer["objects"] if item["action"] != "unchanged"]
        self.written += written
        return bool(written)

    def set_status(self, fields: Object, conditions: Sequence[Condition]) -> None:
        client.call("status", {"fields": fields, "conditions": list(map(asdict, conditions))})

    def report(self, findings: Sequence[Finding], next_run_within: float | None) -> None:
        request = {"findings": list(map(asdict, findings)), "at_most": next_run_within}
        self.has_ended = client.call("wait", request)["ends_run"]
