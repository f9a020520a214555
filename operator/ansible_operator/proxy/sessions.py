"""A run's identity at the proxy, and what the proxy learns on its behalf."""

import secrets
import time
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from ansible_operator.apply.owners import with_owner
from ansible_operator.base.findings import Condition, Finding
from ansible_operator.config.watches import Watch
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.lookouts import Lookouts
from ansible_operator.kube.objects import (
    OWNER_NAME_ANNOTATION,
    OWNER_TYPE_ANNOTATION,
    Entry,
    Key,
    Kind,
    Obj,
    group_of,
)
from ansible_operator.kube.subscription import Subscription
from ansible_operator.telemetry.redaction import Redactor


class Exchange(NamedTuple):
    """A request that the proxy passed on."""

    time: float
    description: str
    error: ApiError | None


@dataclass(eq=False)
class Session:
    key: Key
    resource: Obj
    watch: Watch
    subscription: Subscription
    lookouts: Lookouts
    injects_owner: bool
    # Of the resource's labels, those that choose its shard.
    shard_labels: dict[str, str] = field(default_factory=dict, kw_only=True)
    token: str = field(default_factory=lambda: secrets.token_urlsafe(32), repr=False)
    redactor: Redactor = field(default_factory=Redactor)
    findings: list[Finding] = field(default_factory=list)
    status_fields: Obj = field(default_factory=dict)
    conditions: dict[str, Condition] = field(default_factory=dict)
    next_run_within: float | None = None
    _exchanges: deque[Exchange] = field(default_factory=lambda: deque(maxlen=100))
    _secrets_learned: set[tuple[str, int]] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.redactor.learn(self.token)
        if self.key.kind.is_secret:
            self.redactor.learn_secret(self.resource)

    def may_cache(self, kind: Kind) -> bool:
        return not self.watch.excludes(kind.api_version, kind.name)

    def handled(self, kind: Kind, entry: Entry | None) -> None:
        """The run has been given this object."""
        if entry and kind.is_secret and (entry.uid, entry.version) not in self._secrets_learned:
            self._secrets_learned.add((entry.uid, entry.version))
            self.redactor.learn_secret(entry.parsed())

    def exchanged(self, description: str, error: ApiError | None) -> None:
        self._exchanges.append(Exchange(time.time(), description, error))

    def refusal_between(self, start: float, end: float) -> Exchange | None:
        """A task's last request, if it was refused: then that is most likely why the task failed."""
        last = next((exchange for exchange in reversed(self._exchanges) if exchange.time <= end), None)
        return last if last and last.error and last.time >= start else None

    def keep_in_shard(self, obj: Obj, live: Entry | None = None) -> None:
        """A new resource of a watched kind joins this one's shard. One that exists stays where it is."""
        source = live.labels if live else self.shard_labels
        if labels := {name: source[name] for name in self.shard_labels if name in source}:
            obj["metadata"]["labels"] = labels | (obj["metadata"].get("labels") or {})

    def mark_as_owned(self, obj: Obj, key: Key) -> None:
        """Kubernetes allows no owner in another namespace, so annotations stand in there."""
        metadata, owner = obj["metadata"], self.key
        if owner.namespace in ("", key.namespace):
            metadata["ownerReferences"] = with_owner(metadata, self.resource)
        else:
            group = group_of(owner.kind.api_version)
            metadata["annotations"] = (metadata.get("annotations") or {}) | {
                OWNER_NAME_ANNOTATION: f"{owner.namespace}/{owner.name}",
                OWNER_TYPE_ANNOTATION: f"{owner.kind.name}.{group}".rstrip("."),
            }
