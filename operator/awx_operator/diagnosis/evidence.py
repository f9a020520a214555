"""The cluster's own words: containers' output and Events. A cluster may lack either."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from awx_operator.core.cluster import Cluster
from awx_operator.core.objects import Object, name_of
from awx_operator.spec.references import embedded_references

IPV6_OFF = "Address family not supported"
DATABASE_ERROR = re.compile(
    r"OperationalError|connection (to server|failed|is bad|timeout)"
    r"|could not (connect|translate host)|password authentication"
)
# The most telling first. supervisord has the last word, and says only that something failed.
_TELLING = [
    re.compile(text)
    for text in (
        rf"{IPV6_OFF}|refused:|Permission denied|^[\w.]+(Error|Exception): ",
        r"(?i)error\b|fatal|emerg|failed",
        r"\S",
    )
]
# A time and a process id would make each repeat of one trouble look like news.
_STAMP = re.compile(r"^\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d:\d\d[.,\d]*(Z| UTC)? (\[\d+\] )?")
# PostgreSQL's lines that hold users' data, and their continuations.
_DATA = re.compile(r"^\t|\b(STATEMENT|DETAIL|CONTEXT|QUERY):  |\bLOG:  (duration|statement|execute)")
_STEPS_FORWARD = ("Scheduled", "SuccessfulAttachVolume", "Pulling", "Pulled", "Started")
_QUOTED_CHARACTERS = 1000
# Earlier errors are ones that the container lived through.
_LAST_LINES = 50


def telling_line(output: str) -> str:
    lines = [line for line in output.splitlines()[: -_LAST_LINES - 1 : -1] if not _DATA.search(line)]
    found = (line.strip() for pattern in _TELLING for line in lines if pattern.search(line))
    line = _STAMP.sub("", next(found, ""))
    # Cutting a line could leave half a secret, which redaction would no longer know.
    return line.rstrip() if len(line) <= _QUOTED_CHARACTERS else ""


def since(moment: str) -> timedelta:
    return datetime.now(UTC) - datetime.fromisoformat(moment)


def age_of(item: Object) -> timedelta:
    return since(item["metadata"]["creationTimestamp"])


def container_statuses(pod: Object) -> list[Object]:
    """Sidecars come last: one that is stopped with its pod is not why the pod failed."""
    status = pod.get("status", {})
    listed = [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]
    return sorted(listed, key=lambda item: is_sidecar(pod, item["name"]))


def is_sidecar(pod: Object, container: str) -> bool:
    before = pod.get("spec", {}).get("initContainers", [])
    return any(item["name"] == container and item.get("restartPolicy") == "Always" for item in before)


def last_exit(status: Object) -> Object:
    """How a container last ended; empty if it never has."""
    ended: Object = status.get("state", {}).get("terminated") or status.get("lastState", {}).get(
        "terminated", {}
    )
    return ended


@dataclass(frozen=True)
class Evidence:
    cluster: Cluster
    namespace: str

    def log(self, pod: Object, container: str, *, previous: bool = False, timestamps: bool = False) -> str:
        self.conceal(pod)
        switches = f"previous={previous}&timestamps={timestamps}".lower()
        query = f"container={container}&tailLines=100&{switches}"
        return self.cluster.text(f"/api/v1/namespaces/{self.namespace}/pods/{name_of(pod)}/log?{query}")

    def last_words(self, pod: Object, status: Object) -> str:
        """The telling line of a container's last life."""
        if message := last_exit(status).get("message"):
            self.conceal(pod)
            return telling_line(message)
        has_ended = "terminated" in status.get("state", {})
        return telling_line(self.log(pod, status["name"], previous=not has_ended))

    def events(self, subject: Object) -> list[Object]:
        """Newest first."""
        selector = f"fieldSelector=involvedObject.uid%3D{subject['metadata']['uid']}"
        text = self.cluster.text(f"/api/v1/namespaces/{self.namespace}/events?{selector}")
        found = [{"message": ""} | event for event in json.loads(text or "{}").get("items") or []]
        return sorted(found, key=lambda event: int(event["metadata"]["resourceVersion"]), reverse=True)

    def last_event(self, subject: Object, *reasons: str) -> Object | None:
        return next((event for event in self.events(subject) if event.get("reason") in reasons), None)

    def open_warnings(self, pod: Object) -> list[Object]:
        """Those since its last step forward, newest first."""
        recent = takewhile(lambda event: event.get("reason") not in _STEPS_FORWARD, self.events(pod))
        return [event for event in recent if event.get("type") == "Warning"]

    def conceal(self, pod: Object) -> None:
        """A container may print any Secret that it is given, also one that no plan reads."""
        names = {name for kind, name in embedded_references(pod["spec"]) if kind == "Secret" and name}
        self.cluster.conceal(sorted(names))
