"""Kubernetes Events, written in the background so that they never hold up a run."""

import asyncio
import hashlib
from collections import OrderedDict
from contextlib import suppress
from http import HTTPStatus
from typing import NoReturn

from ansible_operator.base.durations import timestamp
from ansible_operator.kube.client import KubeClient
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.objects import MERGE_PATCH, Obj
from ansible_operator.telemetry.logs import get_logger

_LONGEST_MESSAGE = 1024
_MOST_WAITING = _MOST_REMEMBERED = 1000

log = get_logger("events")


class Recorder:
    def __init__(self, client: KubeClient) -> None:
        self._client = client
        self._waiting: asyncio.Queue[Obj] = asyncio.Queue(_MOST_WAITING)
        self._counts: OrderedDict[str, int] = OrderedDict()
        self._refused: set[str] = set()

    def record(self, about: Obj, reason: str, message: str, *, warning: bool) -> None:
        """A repeat raises the count of the first Event."""
        metadata, now = about["metadata"], timestamp()
        digest = hashlib.sha256(f"{metadata['uid']} {reason} {message}".encode(errors="replace")).hexdigest()
        name = f"{metadata['name'][:230].rstrip('.-')}.{digest[:16]}"
        self._counts[name] = self._counts.pop(name, 0) + 1
        if len(self._counts) > _MOST_REMEMBERED:
            self._counts.popitem(last=False)
        involved = {field: metadata[field] for field in ("name", "namespace", "uid") if field in metadata}
        event = {
            "metadata": {"name": name, "namespace": metadata.get("namespace", "default")},
            "involvedObject": {"apiVersion": about["apiVersion"], "kind": about["kind"], **involved},
            "type": "Warning" if warning else "Normal",
            "reason": reason,
            "message": message[:_LONGEST_MESSAGE],
            "source": {"component": "ansible-operator"},
            "count": self._counts[name],
            "firstTimestamp": now,
            "lastTimestamp": now,
        }
        with suppress(asyncio.QueueFull):  # the API server is away, and the log has the same words
            self._waiting.put_nowait(event)

    async def run(self) -> NoReturn:
        while True:
            event = await self._waiting.get()
            namespace = event["metadata"]["namespace"]
            try:
                await self._write(f"/api/v1/namespaces/{namespace}/events", event)
            except ApiError as error:
                if error.reason == "Forbidden" and namespace not in self._refused:
                    self._refused.add(namespace)
                    log.warning("Cannot write Events", error=str(error))
            finally:
                self._waiting.task_done()

    async def flush(self) -> None:
        await self._waiting.join()

    async def _write(self, path: str, event: Obj) -> None:
        try:
            await self._client.call("POST", path, event)
        except ApiError as error:
            if error.status != HTTPStatus.CONFLICT:
                raise
            again = {"count": max(event["count"], 2), "lastTimestamp": event["lastTimestamp"]}
            await self._client.call(
                "PATCH", f"{path}/{event['metadata']['name']}", again, content_type=MERGE_PATCH
            )
