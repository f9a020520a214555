"""Leader election by Lease, compatible with client-go's, so that a rolling swap of operators is safe."""

import asyncio
import math
import socket
import uuid
from contextlib import suppress
from http import HTTPStatus

from ansible_operator.base.durations import format_duration, timestamp
from ansible_operator.base.errors import FatalError
from ansible_operator.config.settings import Settings
from ansible_operator.kube.client import KubeClient
from ansible_operator.kube.credentials import POD_NAMESPACE_FILE
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.events import Recorder
from ansible_operator.kube.objects import Kind, Obj
from ansible_operator.process.tenure import Tenure, now
from ansible_operator.telemetry import metrics
from ansible_operator.telemetry.logs import get_logger

LEASES = Kind("coordination.k8s.io/v1", "Lease", "leases", namespaced=True, watchable=True, has_status=False)
_SECONDS_BETWEEN_TRIES = 2
_SECONDS_TO_RELEASE = 1.5

log = get_logger("leaderelection")


class Sighting:
    """Clocks differ between nodes, so a rival's Lease is timed from when it was seen to change."""

    def __init__(self, default_duration: float) -> None:
        self._default_duration = default_duration
        self._spec: Obj | None = None
        self._since = 0.0

    def has_expired(self, lease: Obj | None, asked_at: float) -> bool:
        """An answer that was slow to come proves nothing beyond the moment when it was asked for."""
        spec = (lease or {}).get("spec") or {}
        if spec != self._spec:
            self._spec, self._since = spec, now()
        return bool(asked_at >= self._since + spec.get("leaseDurationSeconds", self._default_duration))


class Election:
    def __init__(self, settings: Settings, client: KubeClient, recorder: Recorder, tenure: Tenure) -> None:
        self.key = LEASES.key(_namespace(settings), settings.leader_election_id or "")
        self.identity, self._former = _new_identity(), ""
        self.duration = settings.leader_elect_lease_duration
        self._client, self._recorder, self._tenure = client, recorder, tenure
        self._deadline = settings.leader_elect_renew_deadline
        self._pause = min(_SECONDS_BETWEEN_TRIES, self._deadline / 3)
        self._sighting = Sighting(self.duration)
        self._held: Obj | None = None
        self._gauge = metrics.leader.labels(self.key.name)

    async def win(self) -> None:
        """After a loss, call it only when no run is left."""
        if self._former:
            # The shards' claims name it, and those of the last term may have been taken over.
            self.identity = _new_identity()
        log.info("Waiting for the Lease", lease=f"{self.key.namespace}/{self.key.name}")
        complaint = None
        while not self._held:
            try:
                async with asyncio.timeout(self._deadline):
                    await self._try()
            except TimeoutError:
                self._client.report_silence(self._deadline)
            except ApiError as error:
                if not error.is_transient and str(error) != complaint:
                    log.error("Cannot take the Lease; trying again", error=(complaint := str(error)))
            if not self._held:
                await asyncio.sleep(self._pause)
        self._gauge.set(1)
        log.info("Became the leader", identity=self.identity)
        self._recorder.record(self._held, "LeaderElection", f"{self.identity} became leader", warning=False)

    async def keep(self) -> str:
        """Returns why the Lease was lost."""
        began = now()
        while self._held and (left := self._tenure.seconds_left):
            # The tenure counts from the start of a try, so a slow one has had its pause.
            await asyncio.sleep(min(began + self._pause - now(), left))
            began = now()
            with suppress(ApiError, TimeoutError):
                async with asyncio.timeout(self._tenure.seconds_left):
                    await self._try()
        cause = (
            f"it could not be renewed for {format_duration(self._deadline)}"
            if self._held
            else "another holds it"
        )
        self._held, self._former = None, self.identity
        self._tenure.end_at(now())
        self._gauge.set(0)
        return cause

    async def release(self) -> None:
        """Call it only when no run is left. A successor can then start at once."""
        if self._held:
            with suppress(ApiError, TimeoutError):
                async with asyncio.timeout(_SECONDS_TO_RELEASE):
                    lease = await self._client.call("GET", self.key.path, vital=True)
                    if lease["spec"].get("holderIdentity") == self.identity:
                        lease["spec"] |= {"holderIdentity": "", "leaseDurationSeconds": 1}
                        await self._client.call("PUT", self.key.path, lease, vital=True)

    async def _try(self) -> None:
        """A renewal is one request, unless someone has touched the Lease."""
        if self._held and await self._write(self._held):
            return
        asked_at = now()
        lease = await self._client.find(self.key.path, vital=True)
        holder = ((lease or {}).get("spec") or {}).get("holderIdentity")
        if holder not in (None, "", self._former, self.identity):
            self._held = None
            if not self._sighting.has_expired(lease, asked_at):
                return
        await self._write(lease)

    async def _write(self, lease: Obj | None) -> bool:
        """False if the Lease is no longer as given."""
        began, spec = now(), (lease or {}).get("spec") or {}
        holder = spec.get("holderIdentity")
        stamp = timestamp("microseconds")
        spec = spec | {
            "holderIdentity": self.identity,
            "renewTime": stamp,
            "leaseDurationSeconds": math.ceil(self.duration),
        }
        if holder != self.identity:
            spec |= {"acquireTime": stamp, "leaseTransitions": spec.get("leaseTransitions", 0) + bool(lease)}
        method, path = ("PUT", self.key.path) if lease else ("POST", LEASES.path(self.key.namespace))
        body = (lease or {"metadata": {"name": self.key.name}}) | {"spec": spec}
        try:
            self._held = await self._client.call(method, path, body, vital=True)
        except ApiError as error:
            if error.status == HTTPStatus.CONFLICT or (lease and error.status == HTTPStatus.NOT_FOUND):
                return False
            raise
        self._tenure.end_at(began + self._deadline)
        return True


def _new_identity() -> str:
    return f"{socket.gethostname()}_{uuid.uuid4()}"


def _namespace(settings: Settings) -> str:
    try:
        return settings.leader_election_namespace or POD_NAMESPACE_FILE.read_text().strip()
    except OSError:
        raise FatalError("outside a pod, --leader-elect needs --leader-election-namespace") from None
