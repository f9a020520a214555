"""Keeps two shards off one resource: a shard runs it only while it holds the resource's claim.

A claim is a Lease beside the shards' own, where no edit of the resource can wipe it. It is never renewed:
it stands for as long as the process that wrote it leads its shard.
"""

import asyncio
import hashlib
import time
from contextlib import suppress
from http import HTTPStatus
from typing import NoReturn

from ansible_operator.controller.lease import LEASES, Election, Sighting
from ansible_operator.kube.client import KubeClient
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.objects import ANNOTATION_PREFIX, Key, Obj
from ansible_operator.process.tenure import now
from ansible_operator.telemetry.logs import get_logger

_PREFIX = "claim-"
# The shard's Lease: its name as an annotation, and a digest as a label, since a label is too short for it.
_SHARD = ANNOTATION_PREFIX + "shard"
_RESOURCE = ANNOTATION_PREFIX + "resource"
_SECONDS_BETWEEN_SWEEPS = 300
_SECONDS_AFTER_AN_ERROR = 2

log = get_logger("shards")


class Claims:
    def __init__(self, client: KubeClient, election: Election) -> None:
        self._client, self._election = client, election
        self._namespace, self._shard = election.key.namespace, election.key.name
        self._label = hashlib.sha256(self._shard.encode()).hexdigest()[:32]
        # Both hold the uids of resources.
        self._held: set[str] = set()
        self._unwanted: set[str] = set()
        self._news = asyncio.Event()
        # Or a claim that is being given up could be deleted just after it was taken again.
        self._one_at_a_time = asyncio.Lock()
        self._sightings: dict[str, Sighting] = {}

    async def take(self, key: Key, uid: str) -> str | None:
        """None if this shard now holds the claim, and otherwise the Lease of the shard that does."""
        async with self._one_at_a_time:
            self._unwanted.discard(uid)
            claim = await self._client.find(self._path(uid))  # each time, since someone may have deleted it
            if claim and uid in self._held and _holder(claim) == self._election.identity:
                return None
            if claim and (rival := await self._rival_behind(claim)):
                return rival
            metadata: Obj = {
                "name": _PREFIX + uid,
                "labels": {_SHARD: self._label},
                "annotations": {
                    _SHARD: self._shard,
                    _RESOURCE: f"{key.kind.name} {key.namespace}/{key.name}",
                },
            }
            body = {"metadata": metadata, "spec": {"holderIdentity": self._election.identity}}
            if claim:
                # With its uid, a claim that has been deleted meanwhile is not made anew.
                metadata |= {field: claim["metadata"][field] for field in ("resourceVersion", "uid")}
                await self._client.call("PUT", self._path(uid), body)
            else:
                await self._client.call("POST", LEASES.path(self._namespace), body)
            self._held.add(uid)
            return None

    def give_up(self, uid: str) -> None:
        """Call it only when no run is under way for the resource."""
        self._held.discard(uid)
        self._unwanted.add(uid)
        self._news.set()

    async def keep_tidy(self) -> NoReturn:
        next_sweep = time.monotonic() + _SECONDS_BETWEEN_SWEEPS
        while True:
            if not self._unwanted:
                with suppress(TimeoutError):
                    async with asyncio.timeout(next_sweep - time.monotonic()):
                        await self._news.wait()
            self._news.clear()
            try:
                if time.monotonic() >= next_sweep:
                    await self._find_leftovers()
                    next_sweep = time.monotonic() + _SECONDS_BETWEEN_SWEEPS
                while self._unwanted:
                    await self._delete(next(iter(self._unwanted)))
            except ApiError as error:
                if error.reason:
                    log.error("Cannot give up a claim; trying again", error=str(error))
                await asyncio.sleep(_SECONDS_AFTER_AN_ERROR * (30 if error.reason else 1))

    async def _rival_behind(self, claim: Obj) -> str | None:
        holder, shard = _holder(claim), _shard(claim)
        if not shard or shard == self._shard:
            return None
        asked_at = now()
        lease = await self._client.find(LEASES.key(self._namespace, shard).path)
        if lease and _holder(lease) != holder:
            return None
        # A Lease that has been deleted is waited out too, since its holder may not know yet.
        sighting = self._sightings.setdefault(shard, Sighting(self._election.duration))
        return None if sighting.has_expired(lease, asked_at) else shard

    async def _find_leftovers(self) -> None:
        """Those of earlier leaders of this shard, and any whose answer was lost."""
        query = {"labelSelector": f"{_SHARD}={self._label}"}
        page = await self._client.call("GET", LEASES.path(self._namespace), query=query)
        self._unwanted |= {item["metadata"]["name"].removeprefix(_PREFIX) for item in page["items"]}

    async def _delete(self, uid: str) -> None:
        async with self._one_at_a_time:
            claim = None if uid in self._held else await self._client.find(self._path(uid))
            if claim and _shard(claim) == self._shard:
                options = {"preconditions": {"resourceVersion": claim["metadata"]["resourceVersion"]}}
                try:
                    await self._client.call("DELETE", self._path(uid), options)
                except ApiError as error:
                    if error.status not in (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT):
                        raise
            self._unwanted.discard(uid)

    def _path(self, uid: str) -> str:
        return LEASES.key(self._namespace, _PREFIX + uid).path


def _holder(lease: Obj) -> str:
    return str((lease.get("spec") or {}).get("holderIdentity") or "")


def _shard(claim: Obj) -> str:
    return str((claim["metadata"].get("annotations") or {}).get(_SHARD, ""))
