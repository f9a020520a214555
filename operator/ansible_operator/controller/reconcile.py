"""One reconcile: finalizer, conditions, the run, and conditions again."""

import secrets
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from ansible_operator.base.findings import Finding
from ansible_operator.config.settings import Settings
from ansible_operator.config.watches import Content, Watch
from ansible_operator.controller import conditions as c
from ansible_operator.controller.announcer import Announcer
from ansible_operator.controller.claims import Claims
from ansible_operator.controller.outcome import Outcome
from ansible_operator.controller.queue import Cause
from ansible_operator.controller.slots import Slots
from ansible_operator.controller.status import ResourceWriter
from ansible_operator.controller.take_over import TakeOver
from ansible_operator.controller.triggers import PAUSE_ANNOTATION, is_being_deleted, is_inherited, is_paused
from ansible_operator.kube.cache import Cache
from ansible_operator.kube.client import KubeClient
from ansible_operator.kube.discovery import Discovery
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.events import Recorder
from ansible_operator.kube.lookouts import Lookouts
from ansible_operator.kube.nesting import too_deep
from ansible_operator.kube.objects import Entry, Key, Obj
from ansible_operator.kube.subscription import Subscription
from ansible_operator.proxy.sessions import Session
from ansible_operator.runner.artifacts import Artifacts
from ansible_operator.runner.events import EventReader, Reporting
from ansible_operator.runner.failures import TASK_FAILED, Failure
from ansible_operator.runner.options import BadAnnotation, RunOptions
from ansible_operator.runner.run import Job, Launcher
from ansible_operator.runner.variables import withheld_variables
from ansible_operator.telemetry import metrics
from ansible_operator.telemetry.logs import Logger, get_logger


@dataclass(frozen=True, kw_only=True)
class Services:
    """What all controllers share."""

    settings: Settings
    client: KubeClient
    discovery: Discovery
    cache: Cache
    recorder: Recorder
    artifacts: Artifacts
    slots: Slots
    # Only a shard has them.
    claims: Claims | None


class Request(NamedTuple):
    key: Key
    resource: Obj
    cause: Cause
    subscription: Subscription
    lookouts: Lookouts
    watch: Watch
    launcher: Launcher


class Reconciler:
    def __init__(self, services: Services, name: str) -> None:
        self._services, self._name = services, name
        self._writer = ResourceWriter(services.client, services.cache)
        self._announcer = Announcer(services.recorder)
        self._take_over = TakeOver(services.discovery, services.cache, self._writer)
        # A CRD may prune `observedGeneration`.
        self._generations: dict[Key, int | None] = {}
        self._stalls: dict[Key, Outcome] = {}

    def forget(self, key: Key) -> None:
        self._announcer.forget(key)
        self._generations.pop(key, None)
        self._stalls.pop(key, None)
        self._services.artifacts.forget(key)

    def show_as_finished(self, key: Key, gvk: str, resource: Obj) -> None:
        """For a resource that needs no run."""
        self._announcer.show(key, gvk, c.READY, c.find(c.conditions_of(resource), c.READY).get("reason", ""))

    async def reconcile(self, request: Request) -> Outcome:
        """In a good outcome, `requeue_after` is the time to the next run."""
        key, watch, job = request.key, request.watch, str(secrets.randbits(63))
        fields = {"name": key.name, "namespace": key.namespace, "gvk": watch.gvk, "job": job}
        log = get_logger("reconciler").bind(**fields)
        if taken_over := await self._without_a_run(request, log):
            return taken_over
        routine = log.debug if request.cause.repeat or is_paused(request.resource) else log.info
        routine("Run started", cause=request.cause.text)
        started, state, reason = time.monotonic(), "cancelled", None
        try:
            outcome = await self._guarded(request, fields, log)
            state, reason = outcome.state, outcome.reason
            details = log.bind(controller=self._name, reconcileID=job) if state == "failed" else log
            self._announcer.announce(key, watch.gvk, request.resource, outcome, details)
            return outcome
        finally:
            routine(
                "Run finished", outcome=state, reason=reason, duration=round(time.monotonic() - started, 3)
            )

    async def _without_a_run(self, request: Request, log: Logger) -> Outcome | None:
        key, resource, watch = request.key, request.resource, request.watch
        if request.cause.urgent or not watch.take_over or not is_inherited(watch, resource):
            return None
        if outcome := await self._take_over.outcome(watch.take_over, key, resource, log):
            outcome = await self._record(request, outcome, log)
            self._announcer.announce(key, watch.gvk, resource, outcome, log)
            log.debug("Taken over without a run", outcome=outcome.state)
        return outcome

    async def _guarded(self, request: Request, fields: Obj, log: Logger) -> Outcome:
        """Whatever goes wrong is this resource's failure alone."""
        key, resource, watch = request.key, request.resource, request.watch
        try:
            outcome = await self._attempt(request, fields, log)
        except BadAnnotation as error:
            outcome = Outcome.of_failure(Failure("InvalidSpec", str(error)))
        except (ApiError, OSError) as error:
            outcome = _could_not("run reconciliation", error)
        except Exception as error:
            metrics.reconcile_panics.labels(self._name).inc()
            log.exception("The operator has a bug; please report this line")
            outcome = _could_not("run reconciliation", type(error).__name__)
        try:
            if is_being_deleted(resource) and watch.finalizer and outcome.state == "succeeded":
                await self._writer.set_finalizer(
                    key, resource["metadata"]["uid"], watch.finalizer.name, False
                )
        except ApiError as error:
            outcome = _could_not("remove the finalizer", error)
        earlier = self._stalls.pop(key, None)
        if self._generations.get(key) == resource["metadata"].get("generation"):
            outcome = outcome.after_stall(earlier)
        if outcome.state == "stalled":
            self._stalls[key] = outcome
        return await self._record(request, outcome, log) if key.kind.has_status else outcome

    async def _record(self, request: Request, outcome: Outcome, log: Logger) -> Outcome:
        key, resource, manage_status = request.key, request.resource, request.watch.manage_status
        try:
            await self._writer.mark_end(key, resource, outcome, manage_status)
        except ApiError as error:
            unwritten = _could_not("write the status", error)
            if outcome.state == "failed" and not error.is_transient:
                log.error("Cannot write the status", error=str(error))
            outcome = outcome if outcome.state == "failed" else unwritten
            if error.reason == "Rejected":  # the CRD may refuse only a field of the role's, or a long message
                with suppress(ApiError):
                    brief = replace(
                        outcome, message="See the resource's Events.", status_fields={}, warnings=[]
                    )
                    await self._writer.mark_end(key, resource, brief, manage_status)
        self._generations[key] = resource["metadata"].get("generation")
        return outcome

    async def _attempt(self, request: Request, fields: Obj, log: Logger) -> Outcome:
        key, resource, watch = request.key, request.resource, request.watch
        finalizing = is_being_deleted(resource)
        if is_paused(resource):
            message = f"Nothing is checked or changed until the annotation {PAUSE_ANNOTATION} is removed."
            return Outcome(state="waiting", reason="Paused", message=message)
        # A deletion goes ahead, or its namespace could never go.
        if not finalizing and (problem := too_deep(resource)):
            return Outcome(state="stalled", stalled=True, reason="InvalidSpec", message=problem)
        options = RunOptions.of(resource, watch, self._services.settings)
        for complaint in [] if request.cause.repeat else options.complaints:
            log.warning("Ignoring an annotation", error=complaint)
        marked: Obj | None = resource
        if watch.finalizer and not finalizing:
            marked = await self._writer.set_finalizer(
                key, resource["metadata"]["uid"], watch.finalizer.name, True
            )
        if marked and watch.manage_status and key.kind.has_status:
            marked = await self._mark_start(key, resource) or marked
        # The run sees what has just been written, but never a later spec than its conditions will name.
        if marked and marked["metadata"].get("generation") == resource["metadata"].get("generation"):
            request = request._replace(resource=marked)
        content = watch.finalizer if watch.finalizer and finalizing else watch
        outcome = await self._run(request, content, options, fields)
        if outcome.state != "succeeded":
            return outcome
        if finalizing and outcome.requeue_after is not None:
            return replace(
                outcome, state="waiting", reason="Finalizing", message="The finalizer is to run again."
            )
        if outcome.requeue_after is None and not finalizing:
            periods = filter(None, [options.reconcile_period, outcome.next_run_within])
            return replace(outcome, requeue_after=min(periods, default=None))
        return outcome

    async def _mark_start(self, key: Key, resource: Obj) -> Obj | None:
        """A resource that is only being looked at again keeps its conditions, so `Ready` does not flicker."""
        current, generation = c.conditions_of(resource), resource["metadata"].get("generation")
        observed = c.find(current, c.RECONCILING).get(
            "observedGeneration", self._generations.get(key, generation)
        )
        changed = observed != generation or not c.find(current, c.RUNNING)
        retry = not c.is_true(current, c.RUNNING) and not c.is_true(current, c.STALLED)
        return await self._writer.mark_start(key, resource, changed) if changed or retry else None

    async def _run(self, request: Request, content: Content, options: RunOptions, fields: Obj) -> Outcome:
        services, watch = self._services, request.watch
        settings = services.settings
        labels = request.resource["metadata"].get("labels") or {}
        deciding = {name for name, _, _ in settings.watch_label_selector.expressions}
        request.subscription.begin(Entry.of(request.resource))
        session = Session(
            request.key,
            request.resource,
            watch,
            request.subscription,
            request.lookouts,
            settings.inject_owner_ref,
            shard_labels={name: value for name, value in labels.items() if name in deciding},
        )
        for name in withheld_variables(request.resource, watch):
            message = f"The spec sets no variable {name}, since names that begin so are Ansible's settings."
            session.findings.append(Finding(reason="FieldIgnored", message=message, severity="warning"))
        reporting = Reporting(
            fields=fields,
            level=settings.ansible_log_events,
            quiet=request.cause.repeat,
            streams_output=options.streams_output,
            shorten_paths=request.launcher.shorten_paths,
            warn=lambda reason, text: services.recorder.record(request.resource, reason, text, warning=True),
        )
        reader, started = EventReader(session, reporting), time.monotonic()
        job = Job(id=fields["job"], session=session, content=content, options=options, reader=reader)
        code = await request.launcher.run(job)
        outcome = Outcome.of_run(reader.record, session)
        result = "failed" if outcome.state == "failed" else "succeeded"
        metrics.run_duration.labels(watch.gvk).observe(time.monotonic() - started)
        metrics.run_results.labels(watch.gvk, result).inc()
        output = reader.output
        status = "timeout" if code is None else "failed" if code else "successful"
        files = {"stdout": output, "rc": str(254 if code is None else code), "status": status}
        services.artifacts.store(request.key, job.id, files, options.artifacts)
        if settings.prints_whole_output:
            print(output, file=sys.stdout, flush=True)
        if code == 0:
            log = get_logger("runner").bind(**fields)
            (log.debug if request.cause.repeat else log.info)("Ansible-runner exited successfully")
        return outcome


def _could_not(do: str, error: Exception | str) -> Outcome:
    reason = error.reason if isinstance(error, ApiError) else None
    return Outcome.of_failure(Failure(reason or TASK_FAILED, f"Unable to {do}: {error}"))
