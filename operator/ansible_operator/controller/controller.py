"""Serves one watch: turns changes into queued keys, and keys into reconciles."""

import asyncio
import time
from contextlib import suppress
from datetime import datetime
from typing import NoReturn

from ansible_operator.config.watches import Watch
from ansible_operator.controller.claim_waits import ClaimWaits
from ansible_operator.controller.dependents import Dependents
from ansible_operator.controller.field_gauges import field_gauges
from ansible_operator.controller.outcome import Outcome
from ansible_operator.controller.queue import Cause, WorkQueue
from ansible_operator.controller.reconcile import Reconciler, Request, Services
from ansible_operator.controller.timers import Timers
from ansible_operator.controller.tracked import Tracked
from ansible_operator.controller.triggers import cause_at_start, cause_of_change, is_being_deleted
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.informer import Informer
from ansible_operator.kube.interests import View
from ansible_operator.kube.lookouts import Lookouts
from ansible_operator.kube.objects import Entry, Key, Kind, Obj, Owner
from ansible_operator.kube.selectors import Selector
from ansible_operator.kube.subscription import Subscription
from ansible_operator.runner.run import Launcher
from ansible_operator.telemetry import metrics
from ansible_operator.telemetry.logs import get_logger

_SECONDS_BETWEEN_DISCOVERIES, _SECONDS_BETWEEN_LOOKS = 3, 0.05

log = get_logger("controller")


class Controller:
    def __init__(self, services: Services, watch: Watch, launcher: Launcher) -> None:
        self.watch, self._launcher = watch, launcher
        self.name = f"{watch.kind}-{watch.version}-controller".lower()
        self._services, self._cache = services, services.cache
        self._queue: WorkQueue[Key] = WorkQueue(self.name)
        self._reconciler = Reconciler(services, self.name)
        self._resources: dict[Key, Tracked] = {}
        self._kind: Kind | None = None
        self._informers: list[Informer] = []
        self._missing = f"{watch.kind} has not been looked up yet"
        self._accepting = True
        self._timers = Timers(self._queue, self.name)
        self._dependents = Dependents(self._cache, self._resources, services.settings.inject_owner_ref)
        self._claims = ClaimWaits(services.claims, services.recorder) if services.claims else None
        self.looked_up = asyncio.Event()
        for result in ("success", "error", "requeue", "requeue_after"):
            metrics.reconciles.labels(self.name, result)
        for metric in (metrics.reconcile_errors, metrics.reconcile_panics, metrics.terminal_errors):
            metric.labels(self.name)
        metrics.active_workers.labels(self.name).set_function(lambda: len(self.runs))

    @property
    def runs(self) -> "list[asyncio.Task[Outcome]]":
        return [resource.run for resource in self._resources.values() if resource.run]

    @property
    def trouble(self) -> str | None:
        """Why the kind has not been listed everywhere."""
        if not self._kind:
            return None if self.watch.optional and self.looked_up.is_set() else self._missing
        return next((informer.trouble for informer in self._informers if not informer.listed), None)

    @property
    def is_serving(self) -> bool:
        return any(informer.listed for informer in self._informers)

    @property
    def _selector(self) -> Selector:
        return self.watch.label_selector & self._services.settings.watch_label_selector

    async def run(self) -> None:
        watch = self.watch
        self._kind = kind = await self._discover()
        if watch.manage_status and not kind.has_status:
            log.warning("The kind has no status subresource, so it gets no conditions", gvk=watch.gvk)
        workers = self._services.settings.workers_for(watch.group, watch.kind)
        metrics.max_workers.labels(self.name).set(workers)
        self._cache.owner_kinds.add((watch.group, watch.kind))
        self._cache.serves[watch.group, watch.kind] = self._serves
        self._cache.listeners.append(self._changed)
        try:
            self._informers = self._cache.watch_everywhere(kind)
            for key, entry in self._cache.members(View(kind, "", Selector())).items():
                self._changed(key, None, entry)
            for informer in self._informers:  # what is urgent may be on the list's last page
                await informer.tried.wait()
            self.looked_up.set()
            self._cache.pressures.add(self._queue.is_pressed)
            async with asyncio.TaskGroup() as group:
                for _ in range(workers):
                    group.create_task(self._work())
        finally:
            self._cache.listeners.remove(self._changed)
            self._cache.pressures.discard(self._queue.is_pressed)
            for key in {*self._resources, *self._cache.members(View(kind, "", Selector()))}:
                self._forget(key)
                self._hide(key)

    def stop_accepting(self) -> None:
        self._accepting = False

    def replace(self, watch: Watch, launcher: Launcher) -> None:
        """Runs under way end with the old content."""
        self.watch, self._launcher = watch, launcher
        for key in self._cache.members(View(self._kind, "", Selector())) if self._kind else ():
            self._queue.add(key, Cause("the content was reloaded", urgent=False))

    async def _discover(self) -> Kind:
        watch = self.watch
        while True:
            try:
                if kind := await self._services.discovery.kind(watch.api_version, watch.kind):
                    return kind
                missing = f"the cluster does not serve {watch.kind} in {watch.api_version}; install its CRD"
                expected = watch.optional
            except ApiError as error:
                missing, expected = f"cannot look up {watch.kind}: {error}", False
            if missing != self._missing:
                (log.debug if expected else log.error)("Waiting for a kind", error=missing)
            self._missing = missing
            self.looked_up.set()
            await asyncio.sleep(_SECONDS_BETWEEN_DISCOVERIES * (10 if expected else 1))

    def _changed(self, key: Key, old: Entry | None, new: Entry | None) -> None:
        if key.kind == self._kind:
            self._resource_changed(key, old, new)
        assert self._kind
        for resource, cause in self._dependents.concerned(self.watch, self._kind, key, old, new):
            self._queue.add(resource, cause)

    def _resource_changed(self, key: Key, old: Entry | None, new: Entry | None) -> None:
        watch, resource = self.watch, self._resources.get(key)
        if new is None or (old and old.uid != new.uid):
            self._hide(key)
            if resource and resource.run:
                resource.last_ending = None
                if not resource.finalizing or new:
                    resource.run.cancel()
            else:
                self._forget(key)
            old = None
        if new is None or not self._selector.matches(new.labels):
            self._hide(key)
            if old and self._selector.matches(old.labels):
                self._queue.add(key, Cause("it no longer matches the selector"))
            return
        if watch.gauges:
            field_gauges.show(key, watch.gauges, new.parsed())
        if old is None or not self._selector.matches(old.labels):
            created = datetime.fromisoformat(new.parsed()["metadata"]["creationTimestamp"])
            metrics.resource_created.labels(*self._labels(key)).set(created.timestamp())
        if old is None:
            self._first_seen(key, new.parsed())
        elif cause := cause_of_change(watch, old, new, self._selector):
            if resource and resource.run and not resource.finalizing and is_being_deleted(new.parsed()):
                resource.run.cancel()
            self._queue.add(key, cause)

    def _labels(self, key: Key) -> tuple[str, ...]:
        return key.name, key.namespace, self.watch.group, self.watch.version, self.watch.kind

    def _hide(self, key: Key) -> None:
        """Drops the metrics that show the resource's fields."""
        field_gauges.drop(key)
        with suppress(KeyError):
            metrics.resource_created.remove(*self._labels(key))

    def _first_seen(self, key: Key, obj: Obj) -> None:
        informer = self._cache.informer(key.kind, key.namespace)
        if self.looked_up.is_set() and informer and informer.listed:
            self._queue.add(key, Cause("it was created"))
        elif cause := cause_at_start(self.watch, obj):
            self._queue.add(key, cause)
        else:
            self._reconciler.show_as_finished(key, self.watch.gvk, obj)

    async def _work(self) -> NoReturn:
        while True:
            await self._queue.wait_for_work()
            # Until the cache is filled a run is dear, so only what somebody waits for is served.
            if self._cache.is_filling and not self._queue.has_urgent_work:
                await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
                continue
            # The key is chosen last, so that what is urgent by then goes first.
            async with self._services.slots.held_by(self.name):
                if self._queue.has_work:
                    await self._serve(*await self._queue.take())

    async def _serve(self, key: Key, cause: Cause) -> None:
        try:
            obj = self._due(key)
            if obj and self._claims and (delay := await self._claims.seconds_to_wait(key, obj)):
                self._queue.add_after(key, delay, cause)
            # Claiming takes time, in which anything may have changed.
            elif obj and (latest := self._due(key)) and latest["metadata"]["uid"] == obj["metadata"]["uid"]:
                await self._reconcile(key, latest, cause)
            if not self._selected(key):
                self._forget(key)
                if self._cache.peek(key):
                    self._cache.release_dependents()
        finally:
            self._queue.done(key)

    def _selected(self, key: Key) -> Entry | None:
        entry = self._cache.peek(key)
        return entry if entry and self._selector.matches(entry.labels) else None

    def _serves(self, owner: Owner) -> bool:
        """An owner that has not been seen yet may turn out to be served."""
        entry = self._cache.peek(self._kind.key(owner.namespace, owner.name)) if self._kind else None
        return not entry or self._selector.matches(entry.labels)

    def _due(self, key: Key) -> Obj | None:
        if not self._accepting or not (entry := self._selected(key)):
            return None
        obj = entry.parsed()
        ours = self.watch.finalizer and self.watch.finalizer.name in obj["metadata"].get("finalizers", [])
        return obj if ours or not is_being_deleted(obj) else None

    async def _reconcile(self, key: Key, obj: Obj, cause: Cause) -> None:
        if key not in self._resources:
            lookouts = Lookouts(self._services.client, key, lambda news: self._queue.add(key, Cause(news)))
            self._resources[key] = Tracked(lookouts)
        resource = self._resources[key]
        resource.lookouts.begin_run()
        subscription = resource.next_subscription = Subscription(self._cache, key)
        request = Request(key, obj, cause, subscription, resource.lookouts, self.watch, self._launcher)
        resource.finalizing = is_being_deleted(obj)
        resource.run = run = asyncio.create_task(self._reconciler.reconcile(request))
        started = time.monotonic()
        try:
            await asyncio.wait([run])
        finally:
            if not run.done():  # the controller is stopping
                run.cancel()
                await asyncio.wait([run])
            if resource.subscription:
                resource.subscription.close()
            resource.run, resource.subscription, resource.next_subscription = None, subscription, None
            resource.lookouts.end_run()
        metrics.reconcile_time.labels(self.name).observe(time.monotonic() - started)
        if run.cancelled():
            if (entry := self._cache.peek(key)) and entry.uid != obj["metadata"]["uid"]:
                self._forget(key)
                self._queue.add(key, Cause("it was created"))
            return
        result = self._timers.schedule(key, resource, run.result())
        metrics.reconciles.labels(self.name, result).inc()
        if self.watch.watch_dependent_resources and (changed := subscription.first_change()):
            self._queue.add(key, Cause(f"{changed} changed during the last run", repeat=resource.stalled))

    def _forget(self, key: Key) -> None:
        self._queue.discard(key)
        self._reconciler.forget(key)
        if self._claims:
            self._claims.forget(key)
        if resource := self._resources.pop(key, None):
            resource.lookouts.close()
            if resource.subscription:
                resource.subscription.close()
