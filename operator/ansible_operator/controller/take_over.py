"""Takes over what the Go runtime has finished, with no run, if the watch's `takeOver` function agrees."""

import asyncio
import json
import pkgutil
from concurrent.futures import ThreadPoolExecutor

from ansible_operator.controller.outcome import Outcome
from ansible_operator.controller.status import ResourceWriter
from ansible_operator.kube.cache import Cache
from ansible_operator.kube.discovery import Discovery
from ansible_operator.kube.objects import Key, Obj
from ansible_operator.telemetry.logs import Logger

# Its thread waits for the event loop, so it must not take a place that the loop needs for names and kills.
_THREAD = ThreadPoolExecutor(1, "take-over")


class TakeOver:
    def __init__(self, discovery: Discovery, cache: Cache, writer: ResourceWriter) -> None:
        self._discovery, self._cache, self._writer = discovery, cache, writer

    async def outcome(self, function: str, key: Key, resource: Obj, log: Logger) -> Outcome | None:
        """None if it needs a run after all, which will then tell of any trouble."""
        loop = asyncio.get_running_loop()

        def get(api_version: str, kind: str, name: str) -> Obj | None:
            reading = self._get(api_version, kind, key.namespace, name)
            return asyncio.run_coroutine_threadsafe(reading, loop).result()

        def ask() -> str:
            return json.dumps(pkgutil.resolve_name(function)(resource, get))

        try:
            found = json.loads(await loop.run_in_executor(_THREAD, ask))
            if found is None:
                return None
            # These go first: once it is Ready, nothing looks at the resource again.
            await self._writer.annotate(key, resource["metadata"]["uid"], found.get("annotations", {}))
            return Outcome.of_take_over(dict(found.get("status", {})))
        except Exception as error:  # its words might quote a Secret
            log.warning("Cannot take over without a run", function=function, error=type(error).__name__)
            return None

    async def _get(self, api_version: str, kind: str, namespace: str, name: str) -> Obj | None:
        served = await self._discovery.kind(api_version, kind)
        entry = await self._cache.get(served.key(namespace, name)) if served else None
        return entry.parsed() if entry else None
