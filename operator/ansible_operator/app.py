"""Puts the parts together, runs them, and takes them down in the right order."""

import asyncio
import gc
import math
import os
import signal
import threading
from collections.abc import Coroutine
from contextlib import AsyncExitStack, closing, suppress
from pathlib import Path
from typing import Any, NoReturn

from ansible_operator.base.build import VERSION
from ansible_operator.base.tasks import cancel_all
from ansible_operator.config.content import Edition
from ansible_operator.config.file_changes import FileChanges
from ansible_operator.config.settings import Settings
from ansible_operator.controller.claims import Claims
from ansible_operator.controller.lease import Election
from ansible_operator.controller.reconcile import Services
from ansible_operator.controller.slots import Slots
from ansible_operator.kube.cache import Cache
from ansible_operator.kube.client import KubeClient
from ansible_operator.kube.discovery import Discovery
from ansible_operator.kube.events import Recorder
from ansible_operator.kube.pacing import Throttle
from ansible_operator.manager import Manager
from ansible_operator.plugins.client import METRICS_URL_VARIABLE
from ansible_operator.process.tenure import Tenure
from ansible_operator.process.workspace import workspace
from ansible_operator.proxy.server import Proxy
from ansible_operator.runner.artifacts import Artifacts
from ansible_operator.serving.certificates import CERTIFICATE, KEY
from ansible_operator.serving.listeners import listener, loopback_listener, serving
from ansible_operator.serving.metrics_server import MetricsServer
from ansible_operator.telemetry.logs import get_logger
from ansible_operator.telemetry.probes import Probes
from ansible_operator.telemetry.role_metrics import RoleMetrics

_SECONDS_FOR_LAST_EVENTS = 0.5
_SECONDS_TO_STOP = 10

log = get_logger("cmd")


def run_operator(settings: Settings, bundle: Path | None) -> None:
    """Returns after SIGTERM or SIGINT. `bundle` holds roles that come with the program."""
    edition, namespaces = Edition.read(settings, bundle), settings.namespaces
    if settings.ansible_log_events not in ("tasks", "everything", "nothing"):
        log.error(f"--ansible-log-events: {settings.ansible_log_events!r} is unknown, so it means tasks")
    gc.freeze()  # what is imported will never be garbage
    with workspace() as folder, closing(_Operator(settings, namespaces, folder)) as operator:
        asyncio.run(operator.run(edition, bundle))


class _Operator:
    def __init__(self, settings: Settings, namespaces: frozenset[str], folder: Path) -> None:
        self._settings, self._namespaces, self._folder = settings, namespaces, folder
        self._tasks: set[asyncio.Task[Any]] = set()
        self._stopping = asyncio.Event()
        self._error: BaseException | None = None
        self._manager: Manager | None = None
        self._standing_by = False
        self._probes = Probes()
        self._last_resort: threading.Timer | None = None

    async def run(self, edition: Edition, bundle: Path | None) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._signalled)
        async with AsyncExitStack() as cleanup:
            self._spawn(self._start(cleanup, edition, bundle))
            await self._stopping.wait()
            self._bound_the_stop()
            if self._manager and not self._error:
                await self._manager.drain(self._settings.graceful_shutdown_timeout)
            while self._tasks:
                await cancel_all(self._tasks)
        if self._error:
            raise self._error

    def close(self) -> None:
        if self._last_resort:
            self._last_resort.cancel()

    def _bound_the_stop(self) -> None:
        """No kubelet kills an operator that has begun to stop by itself."""

        def give_up() -> None:
            left = [getattr(task.get_coro(), "__qualname__", "") for task in list(self._tasks)]
            cause = str(self._error) if self._error else None
            log.error("Could not stop in good order", error=cause, stuck=sorted(left))
            os._exit(1)

        timer = threading.Timer(self._settings.graceful_shutdown_timeout + _SECONDS_TO_STOP, give_up)
        timer.daemon = True
        timer.start()
        self._last_resort = timer

    def _signalled(self) -> None:
        if self._stopping.is_set():
            os._exit(1)  # the warm parent sees its input end, and kills every run
        log.info("Stopping")
        self._stopping.set()

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> "asyncio.Task[Any]":
        """An error in any part ends the program, so that none can die unnoticed."""

        def ended(task: "asyncio.Task[Any]") -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                self._error = self._error or error
                self._stopping.set()

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(ended)
        return task

    def _unready(self) -> str | None:
        """A standby counts as ready, or a rolling update would wait for ever for it to lead."""
        if self._standing_by:
            return None
        return self._manager.trouble if self._manager else "starting"

    async def _start(self, cleanup: AsyncExitStack, edition: Edition, bundle: Path | None) -> None:
        settings, folder = self._settings, self._folder
        if address := settings.health_probe_bind_address:
            self._probes.serve(listener(address, "--health-probe-bind-address"))
            self._spawn(self._probes.beat(self._unready))
        tenure, throttle = Tenure(folder), Throttle(settings.kube_api_qps, settings.kube_api_burst)
        client = KubeClient(settings.kubeconfig, folder, settings.api_timeout, throttle, tenure)
        cleanup.push_async_callback(client.close)
        recorder = Recorder(client)
        election = Election(settings, client, recorder, tenure) if settings.leader_elect else None
        claims = Claims(client, election) if election and settings.is_shard else None
        await client.connect()
        self._spawn(recorder.run())
        cleanup.push_async_callback(_last_events, recorder)
        if election:
            cleanup.push_async_callback(election.release)
        discovery, cache = Discovery(client), Cache(client, self._namespaces, self._spawn)
        services = Services(
            settings=settings,
            client=client,
            discovery=discovery,
            cache=cache,
            recorder=recorder,
            artifacts=Artifacts(folder / "runner"),
            slots=Slots(settings.max_concurrent_runs),
            claims=claims,
        )
        environment = await self._serve_metrics(cleanup, client)
        proxy = Proxy(client, discovery, cache, folder / "proxy", settings.proxy_port)
        await cleanup.enter_async_context(proxy.serving())
        self._manager = manager = Manager(services, proxy, folder, environment, self._spawn)
        cleanup.push_async_callback(manager.close)
        await manager.start(edition)
        if settings.reload:
            self._spawn(manager.follow_changes(edition, bundle))
        if election:
            await self._lead_in_terms(manager, election, claims)
        else:
            await self._lead(manager, settings.cache_sync_timeout)

    async def _lead_in_terms(self, manager: Manager, election: Election, claims: Claims | None) -> None:
        """A restart could not mend a lost Lease, and a kubelet would delay each further one by minutes."""
        patience = self._settings.cache_sync_timeout
        self._stand_by(True)
        while not self._stopping.is_set():
            await election.win()
            self._stand_by(False)
            duties = [self._spawn(self._lead(manager, patience))]
            duties += [self._spawn(claims.keep_tidy())] if claims else []
            cause = await election.keep()
            log.error("Lost the Lease; stopping all runs", lease=election.key.name, error=cause)
            self._stand_by(True)
            await asyncio.gather(cancel_all(duties), manager.stand_down())
            patience = math.inf  # from here on, a kind that cannot be listed is the cluster's bad minute

    async def _lead(self, manager: Manager, patience: float) -> None:
        settings = self._settings
        await manager.lead()
        await manager.until_serving(patience)
        self._probes.refresh(None)
        log.info(
            "Operator is ready",
            version=VERSION,
            namespaces=sorted(self._namespaces) or "all",
            selector=str(settings.watch_label_selector) or None,
            most_runs=settings.max_concurrent_runs or None,
        )

    def _stand_by(self, standing_by: bool) -> None:
        self._standing_by = standing_by
        self._probes.refresh(self._unready())

    async def _serve_metrics(self, cleanup: AsyncExitStack, client: KubeClient) -> dict[str, str]:
        """Returns the variables that tell a run where to send its own metrics."""
        settings, role_metrics = self._settings, RoleMetrics()
        if address := settings.metrics_bind_address:
            server = MetricsServer(settings, client, role_metrics, self._folder / "metrics")
            await cleanup.enter_async_context(server.serving(listener(address, "--metrics-bind-address")))
            if server.mounted_certificate:
                self._spawn(_follow_certificate(server, settings.metrics_cert_dir))
        intake = loopback_listener(settings.metrics_api_port, "--metrics-api-port")
        await cleanup.enter_async_context(serving(role_metrics.application(), {intake: None}))
        return {METRICS_URL_VARIABLE: f"http://127.0.0.1:{intake.getsockname()[1]}/metrics"}


async def _follow_certificate(server: MetricsServer, folder: Path) -> NoReturn:
    with closing(FileChanges()) as changes:
        changes.follow([folder / CERTIFICATE, folder / KEY], [])
        while True:
            await changes.wait()
            await server.reload_certificate()


async def _last_events(recorder: Recorder) -> None:
    writing = asyncio.create_task(recorder.run())
    with suppress(TimeoutError):
        async with asyncio.timeout(_SECONDS_FOR_LAST_EVENTS):
            await recorder.flush()
    writing.cancel()
