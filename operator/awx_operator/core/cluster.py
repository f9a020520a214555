"""How a step reads the cluster."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Protocol

from ansible_operator.base.lookout import Lookout as Lookout
from awx_operator.core.changes import Change
from awx_operator.core.objects import API_VERSIONS, Object

Access = Literal["granted", "forbidden", "absent"]


class Reader(Protocol):
    def read(self, references: Sequence[Mapping[str, Any]]) -> list[list[Object]]: ...


class Cluster(Reader, Protocol):
    """Read-only. A change to anything that was `read` starts another run."""

    def api_groups(self) -> set[str]: ...

    def text(self, path: str) -> str:
        """The body of a GET, or nothing: logs and Events are evidence that a cluster may lack."""

    def conceal(self, secrets: Sequence[str]) -> None:
        """Keeps the values of these Secrets out of what is reported."""


class ClusterForWork(Cluster, Protocol):
    """What the operator's own steps need beyond reading."""

    def exec_output(self, pod: str, container: str, command: Sequence[str], given: bytes = b"") -> bytes: ...

    def try_exec(self, pod: str, container: str, command: Sequence[str]) -> bytes | None:
        """None if the command fails, or the cluster does not run it."""

    def look(self, lookout: Lookout, usual: str, patience: float) -> str:
        """Its last line, or `usual` if it gives none. Another line starts another run."""

    def foresee(self, changes: Sequence[Change]) -> list[Object]:
        """The objects as these would leave them. One that they would not touch may be left out."""

    def access(self, api_version: str, kind: str) -> Access:
        """Whether the cluster serves the kind, and the operator may manage it in this namespace."""

    def redacted(self, text: str) -> str:
        """For words of a pod that are to be stored. Findings need not ask."""


def named(kind: str, name: str) -> Object:
    return {"apiVersion": API_VERSIONS[kind], "kind": kind, "name": name}


def labelled(kind: str, labels: Mapping[str, str]) -> Object:
    return {"apiVersion": API_VERSIONS[kind], "kind": kind, "labels": labels}


def read_one(cluster: Reader, kind: str, name: str) -> Object | None:
    return next(iter(cluster.read([named(kind, name)])[0]), None)
