"""What the API server's own audit log says that its clients asked for."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from kube_sandbox.client import Object

WRITE_VERBS = frozenset({"create", "update", "patch", "delete", "deletecollection"})


@dataclass(frozen=True)
class AuditEvent:
    verb: str
    uri: str
    user: str
    user_agent: str
    status: int
    resource: str
    subresource: str
    namespace: str
    name: str

    @property
    def is_write(self) -> bool:
        return self.verb in WRITE_VERBS and not self.is_exec and "dryRun=" not in self.uri

    @property
    def is_exec(self) -> bool:
        return self.subresource == "exec"

    @property
    def is_lookout(self) -> bool:
        """An exec that is not a run's. Here no pod can run it, so it is tried again and again."""
        return self.is_exec and "stderr=" not in self.uri


def policy(ignored_users: Iterable[str]) -> Object:
    return {
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "omitStages": ["RequestReceived"],
        "rules": [{"level": "None", "users": list(ignored_users)}, {"level": "Metadata"}],
    }


def read(log: Path, offset: int) -> Iterator[AuditEvent]:
    """One event per request. A watch or exec is logged twice, and counts when it starts."""
    started = set()
    with log.open("rb") as file:
        file.seek(offset)
        for line in file:
            if not (line.startswith(b'{"kind":"Event"') and line.endswith(b"\n")):
                continue  # the mark or the end of the file fell inside this line
            entry = json.loads(line)
            if entry["stage"] == "ResponseStarted":
                started.add(entry["auditID"])
            elif entry["auditID"] in started or entry["verb"] == "watch":
                continue
            yield _event(entry)


def _event(entry: Object) -> AuditEvent:
    target = entry.get("objectRef", {})
    return AuditEvent(
        verb=entry["verb"],
        uri=entry["requestURI"],
        user=entry["user"].get("username", ""),
        user_agent=entry.get("userAgent", ""),
        status=entry.get("responseStatus", {}).get("code", 0),
        resource=target.get("resource", ""),
        subresource=target.get("subresource", ""),
        namespace=target.get("namespace", ""),
        name=target.get("name", ""),
    )
