"""Leader election by Lease, compatible with client-go's, so that a rolling swap of operators is safe."""

import asyncio
import math
import socket
import time
import uuid
from contextlib import suppress
from http import HTTPStatus
from typing import NoReturn

from ansible_operator.durations import format_duration, timestamp
from ansible_operator.errors import FatalError
from ansible_operator.kube.client import KubeClient
from ansible_operator.kube.credentials import POD_NAMESPACE_FILE
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.events import Recorder
from ansible_operator.kube.objects import Kind, Obj
from ansible_operator.settings import Settings
from ansible_operator.telemetry import metrics
from ansible_operator.telemetry.logs import get_logger

_LEASES = Kind("coordination.k8s.io/v1", "Lease", "leases", namespaced=True, watchable=True, has_status=False)
_SECONDS_BETWEEN_TRIES = 2
_SECONDS_TO_RELEASE = 1.5

log = get_logger("leaderelection")


class Election:
    def __init__(self, settings: Settings, client: KubeClient, recorder: Recorder) -> None:
        self._client, self._recorder = client, recorder
        self._key = _LEASES.key(_namespace(settings), settings.leader_election_id or "")
        self._duration, self._deadline = (
            settings.leader_elect_lease_duration,
            settings.leader_elect_renew_deadline,
        )
        self._pause = min(_SECONDS_BETWEEN_TRIES, self._deadline / 3)
        self._identity = f"{socket.gethostname()}_{uuid.uuid4()}"
        # Clocks differ between nodes, so a rival's Lease is timed from when it was seen to change.
        self._seen: tuple[Obj, float] = ({}, 0)
        self._held: Obj | None = None
        self._renewed_at = 0.0
        self._gauge = metrics.leader.labels(self._key.name)

    async def win(self) -> None:
        log.info("Waiting for the Lease", lease=f"{self._key.namespace}/{self._key.name}")
        complaint = None
        while not self._held:
            try:
                await asyncio.wait_for(self._try(), self._deadline)
            except (ApiError, TimeoutError) as error:
                if isinstance(error, ApiError) and not error.is_transient and str(error) != complaint:
                    log.error("Cannot take the Lease; trying again", error=(complaint := str(error)))
            if not self._held:
                await asyncio.sleep(self._pause)
        self._gauge.set(1)
        log.info("Became the leader", identity=self._identity)
        self._recorder.record(self._held, "LeaderElection", f"{self._identity} became leader", warning=False)

    async def keep(self) -> NoReturn:
        while self._held and (left := self._renewed_at + self._deadline - time.monotonic()) > 0:
            await asyncio.sleep(min(self._pause, left))
            with suppress(ApiError, TimeoutError):
                await asyncio.wait_for(self._try(), self._renewed_at + self._deadline - time.monotonic())
        cause = (
            f"it could not be renewed for {format_duration(self._deadline)}"
            if self._held
            else "another holds it"
        )
        self._held = None
        self._gauge.set(0)
        raise FatalError(f"lost the Lease {self._key.name}: {cause}")

    async def release(self) -> None:
        """Call it only when no run is left. A successor can then start at once."""
        if self._held:
            with suppress(ApiError, TimeoutError):
                async with asyncio.timeout(_SECONDS_TO_RELEASE):
                    lease = await self._client.call("GET", self._key.path)
                    if lease["spec"].get("holderIdentity") == self._identity:
                        lease["spec"] |= {"holderIdentity": "", "leaseDurationSeconds": 1}
                        await self._client.call("PUT", self._key.path, lease)

    async def _try(self) -> None:
        began = time.monotonic()
        lease = await self._client.find(self._key.path)
        spec = (lease or {}).get("spec") or {}
        if spec != self._seen[0]:
            self._seen = spec, time.monotonic()
        holder = spec.get("holderIdentity")
        if holder not in (None, "", self._identity):
            self._held = None
            if time.monotonic() < self._seen[1] + spec.get("leaseDurationSeconds", self._duration):
                return
        now = timestamp("microseconds")
        spec = spec | {
            "holderIdentity": self._identity,
            "renewTime": now,
            "leaseDurationSeconds": math.ceil(self._duration),
        }
        if holder != self._identity:
            spec |= {"acquireTime": now, "leaseTransitions": spec.get("leaseTransitions", 0) + bool(lease)}
        try:
            if lease:
                self._held = await self._client.call("PUT", self._key.path, lease | {"spec": spec})
            else:
                body = {"metadata": {"name": self._key.name}, "spec": spec}
                self._held = await self._client.call("POST", _LEASES.path(self._key.namespace), body)
            self._renewed_at = began
        except ApiError as error:
            if error.status != HTTPStatus.CONFLICT:
                raise


def _namespace(settings: Settings) -> str:
    try:
        return settings.leader_election_namespace or POD_NAMESPACE_FILE.read_text().strip()
    except OSError:
        raise FatalError("outside a pod, --leader-elect needs --leader-election-namespace") from None
