"""Commands that the operator keeps running in pods between runs. A new answer starts a run.

They are for what no object shows. While the answer stays the same they cost a connection each, and no run.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import quote, urlencode

from ansible_operator.base.lookout import Lookout
from ansible_operator.kube.client import KubeClient
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.objects import Key
from ansible_operator.telemetry.logs import get_logger

_PROTOCOL, _INPUT, _OUTPUT = "v4.channel.k8s.io", b"\x00", b"\x01"
_LONGEST_SILENCE, _LONGEST_RETRY = 60, 300
_LONGEST_LINE = 4096

log = get_logger("lookout")


@dataclass
class _Post:
    task: "asyncio.Task[None]" = field(init=False)
    usual: str = ""
    line: str | None = None
    told: str = ""  # to the last run
    is_wanted: bool = True
    tried: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def answer(self) -> str:
        return self.usual if self.line is None else self.line


class Lookouts:
    """Those of one resource. Each lasts until a run ends that has not asked for it."""

    def __init__(self, client: KubeClient, resource: Key, on_news: Callable[[str], None]) -> None:
        self._client, self._resource, self._on_news = client, resource, on_news
        self._posts: dict[Lookout, _Post] = {}
        self._is_in_run = False

    async def ask(self, lookout: Lookout, usual: str, patience: float) -> str:
        """The last line, or `usual` if there is none. It waits for the first for up to `patience` seconds."""
        if not (post := self._posts.get(lookout)):
            post = self._posts[lookout] = _Post()
            post.task = asyncio.create_task(self._keep(lookout, post))
        post.usual, post.is_wanted = usual, True
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                await post.tried.wait()
        post.told = post.answer
        return post.told

    def begin_run(self) -> None:
        self._is_in_run = True
        for post in self._posts.values():
            post.is_wanted = False

    def end_run(self) -> None:
        self._is_in_run = False
        for lookout, post in list(self._posts.items()):
            if post.is_wanted:
                self._hear(lookout, post, post.line)
            else:
                self._posts.pop(lookout).task.cancel()

    def close(self) -> None:
        self.begin_run()
        self.end_run()

    def _hear(self, lookout: Lookout, post: _Post, line: str | None) -> None:
        post.line = line
        if post.answer != post.told and not self._is_in_run:
            post.told = post.answer
            self._on_news(f"the check in pod {lookout.pod} has a new answer")

    async def _keep(self, lookout: Lookout, post: _Post) -> None:
        failures = 0
        while True:
            has_spoken, problem = False, "it ended without an answer"
            try:
                async for line in self._lines(lookout):
                    has_spoken = True
                    self._hear(lookout, post, line)
                    post.tried.set()
            except (ApiError, TimeoutError) as error:
                problem = str(error) or "it has fallen silent"
            failures = 0 if has_spoken else failures + 1
            if failures:  # Not being able to ask is no alarm.
                self._hear(lookout, post, None)
                post.tried.set()
            if failures == 3:
                whose = {"name": self._resource.name, "namespace": self._resource.namespace}
                log.warning("A check cannot run in its pod", pod=lookout.pod, error=problem, **whose)
            await asyncio.sleep(max(lookout.period, min(2 ** min(failures, 30), _LONGEST_RETRY)))

    async def _lines(self, lookout: Lookout) -> AsyncIterator[str]:
        """The command's input ends only with the connection, which tells it to end too."""
        asked = {
            "container": lookout.container,
            "command": lookout.command,
            "stdin": "true",
            "stdout": "true",
        }
        namespace, pod = (quote(name, safe="") for name in (self._resource.namespace, lookout.pod))
        target = f"/api/v1/namespaces/{namespace}/pods/{pod}/exec?{urlencode(asked, doseq=True)}"
        rest, now = b"", asyncio.get_running_loop().time
        async with (
            asyncio.timeout(_LONGEST_SILENCE) as silence,
            self._client.websocket(target, _PROTOCOL, explains=False) as socket,
        ):
            if lookout.given:
                await socket.send_bytes(_INPUT + lookout.given.encode())
            async for message in socket:
                if isinstance(message.data, bytes) and message.data.startswith(_OUTPUT):
                    *lines, rest = (rest[:_LONGEST_LINE] + message.data[1:]).split(b"\n")
                    if lines:
                        silence.reschedule(now() + _LONGEST_SILENCE)
                        yield lines[-1][:_LONGEST_LINE].decode(errors="replace")
