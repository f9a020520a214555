"""Writes to the resource itself: its status, finalizer and annotations. What is already so is left."""

import re
from collections.abc import Callable
from http import HTTPStatus

from ansible_operator.apply.field_ownership import FIELD_MANAGER
from ansible_operator.apply.manifests import is_patched
from ansible_operator.base.durations import timestamp
from ansible_operator.controller import conditions as c
from ansible_operator.controller.outcome import Outcome
from ansible_operator.kube.cache import Cache
from ansible_operator.kube.client import KubeClient
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.objects import MERGE_PATCH, Key, Obj
from ansible_operator.telemetry.logs import get_logger

_ATTEMPTS_ON_CONFLICT = 8
_REFUSED_TYPE = re.compile(rf'conditions\[\d+\]\.type: [^"]*"({"|".join([*c.HEALTH_TYPES, c.WARNING])})"')

log = get_logger("reconciler")


class ResourceWriter:
    """One for each kind. From the server's answers it learns what the kind's CRD does not store."""

    def __init__(self, client: KubeClient, cache: Cache) -> None:
        self._client, self._cache = client, cache
        self._pruned_in_status: set[str] = set()
        self._pruned_in_conditions: set[str] = set()
        self._upstream_conditions_only = False

    async def set_finalizer(self, key: Key, uid: str, name: str, present: bool) -> Obj | None:
        def patch_for(resource: Obj) -> Obj:
            names = resource["metadata"].get("finalizers") or []
            if (name in names) == present:
                return {}
            return {
                "metadata": {"finalizers": [*names, name] if present else [n for n in names if n != name]}
            }

        return await self._update(key, uid, "", patch_for)

    async def annotate(self, key: Key, uid: str, annotations: Obj) -> None:
        patch = {"metadata": {"annotations": annotations}}
        await self._update(key, uid, "", lambda _: dict(patch) if annotations else {})

    async def mark_start(self, key: Key, resource: Obj, changed: bool) -> Obj | None:
        generation = resource["metadata"].get("generation")
        return await self._write(key, resource, {}, lambda current: c.at_start(current, generation, changed))

    async def mark_end(self, key: Key, resource: Obj, outcome: Outcome, manage_status: bool) -> Obj | None:
        if not manage_status:
            return await self._write(key, resource, outcome.status_fields, None)
        generation = resource["metadata"].get("generation")
        fields = outcome.status_fields | {"observedGeneration": generation}
        return await self._write(
            key, resource, fields, lambda current: c.at_end(current, outcome, generation)
        )

    async def _write(
        self, key: Key, resource: Obj, fields: Obj, wanted: Callable[[list[Obj]], list[Obj]] | None
    ) -> Obj | None:
        sent: Obj = {}

        def patch_for(latest: Obj) -> Obj:
            sent.clear()
            sent.update(fields)
            stored = {name: value for name, value in fields.items() if name not in self._pruned_in_status}
            before = c.conditions_of(latest)
            if wanted and (after := self._conditions(before, wanted)) != before:
                sent["conditions"] = after
            elif is_patched(latest.get("status") or {}, stored):
                return {}
            return {"status": sent}

        uid = resource["metadata"]["uid"]
        try:
            written = await self._update(key, uid, "/status", patch_for)
        except ApiError as error:
            refused = error.reason == "Rejected" and _REFUSED_TYPE.search(str(error))
            if self._upstream_conditions_only or not refused:
                raise
            log.warning("The CRD refuses Ready, Reconciling or Stalled; leaving them out", error=str(error))
            self._upstream_conditions_only = True
            written = await self._update(key, uid, "/status", patch_for)
        if written:
            self._learn(sent, written)
        return written

    def _conditions(self, before: list[Obj], wanted: Callable[[list[Obj]], list[Obj]]) -> list[Obj]:
        ours = [
            condition
            for condition in wanted(before)
            if condition["type"] in c.UPSTREAM_TYPES or not self._upstream_conditions_only
            if condition["type"] != c.READY or not c.role_keeps_ready(before)
        ]
        return c.merged(before, ours, self._pruned_in_conditions, timestamp())

    def _learn(self, sent: Obj, written: Obj) -> None:
        status = written.get("status") or {}
        self._pruned_in_status |= {name for name, value in sent.items() if value is not None}
        self._pruned_in_status -= status.keys()
        for type_ in (c.RUNNING, c.RECONCILING):
            asked, kept = c.find(sent.get("conditions", []), type_), c.find(c.conditions_of(written), type_)
            self._pruned_in_conditions = (self._pruned_in_conditions | asked.keys()) - kept.keys()

    async def _update(
        self, key: Key, uid: str, subresource: str, patch_for: Callable[[Obj], Obj]
    ) -> Obj | None:
        """The resource afterwards, or None if it is gone. A list is replaced whole, hence the version."""
        entry = await self._cache.get(key)
        for attempts_left in reversed(range(_ATTEMPTS_ON_CONFLICT)):
            if entry is None or entry.uid != uid:
                return None
            latest = entry.parsed()
            if not (patch := patch_for(latest)):
                return latest
            patch["metadata"] = patch.get("metadata", {}) | {"resourceVersion": str(entry.version)}
            query = {"fieldManager": FIELD_MANAGER}
            try:
                written = await self._client.call(
                    "PATCH", key.path + subresource, patch, query=query, content_type=MERGE_PATCH
                )
            except ApiError as error:
                if error.status not in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND) or not attempts_left:
                    raise
                entry = await self._cache.refresh(key)
            else:
                self._cache.observe(key.kind, written)
                return written
        raise AssertionError("the last attempt returns or raises")
