"""How code inside Ansible reaches the operator: batch calls to the loopback proxy."""

import base64
import http.client
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ansible_operator.base.lookout import Lookout

PORT_VARIABLE = "ANSIBLE_OPERATOR_PROXY_PORT"
TLS_PORT_VARIABLE = "ANSIBLE_OPERATOR_PROXY_TLS_PORT"
TOKEN_VARIABLE = "ANSIBLE_OPERATOR_PROXY_TOKEN"
METRICS_URL_VARIABLE = "ANSIBLE_OPERATOR_METRICS_URL"
# No Kubernetes path begins like this.
BATCH_PREFIX = "/ansible-operator/v1/"


class OperatorError(Exception):
    """The operator, or the API server behind it, refused a call."""

    def __init__(self, message: str, reason: str | None = None) -> None:
        super().__init__(message)
        self.reason = reason


def call(operation: str, request: Mapping[str, Any]) -> Any:
    """The task's deadline bounds the call, so it has no time-out of its own."""
    if PORT_VARIABLE not in os.environ:
        raise OperatorError("this plugin works only in a playbook that ansible-operator runs")
    connection = http.client.HTTPConnection("127.0.0.1", int(os.environ[PORT_VARIABLE]))
    try:
        headers = {"Authorization": f"Bearer {os.environ[TOKEN_VARIABLE]}"}
        connection.request("POST", BATCH_PREFIX + operation, json.dumps(request).encode(), headers)
        response = connection.getresponse()
        answer = json.load(response)
    finally:
        connection.close()
    if response.status != http.client.OK:
        raise OperatorError(answer["message"], answer.get("reason"))
    return answer


def read(references: Sequence[Mapping[str, Any]]) -> list[list[dict[str, Any]]]:
    """The objects that match each reference. A later change to any of them starts a run.

    A reference has `apiVersion`, `kind`, and `name` or `labels`. `namespace` defaults to the
    resource's. A kind that the cluster does not serve has no objects.
    """
    found: list[list[dict[str, Any]]] = call("read", {"objects": references})["found"]
    return found


def api_groups() -> set[str]:
    """The API groups that the cluster serves."""
    return set(call("groups", {})["groups"])


def resource() -> dict[str, Any]:
    """The resource that this run is for, as it was when the run began."""
    found: dict[str, Any] = call("resource", {})
    return found


def exec_output(pod: str, container: str, command: Sequence[str], given: bytes = b"") -> bytes:
    """What a command prints in a pod of the resource's namespace, up to 4 MiB. It must succeed."""
    request = {
        "pod": pod,
        "container": container,
        "command": command,
        "input": base64.b64encode(given).decode(),
    }
    return base64.b64decode(call("exec", request)["output"])


def look(lookout: Lookout, usual: str, patience: float = 0) -> str:
    """The last line of a command that the operator keeps running after this run. Another starts a run.

    It is `usual` while the command cannot run, or has printed none within `patience` seconds.
    """
    return str(call("look", {"lookout": asdict(lookout), "usual": usual, "patience": patience})["answer"])


def get_text(path: str) -> str:
    """The body of any GET, such as a pod's log, up to 1 MiB. It subscribes to nothing."""
    return str(call("text", {"path": path})["text"])
