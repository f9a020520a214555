"""The simulated kubelet's port, at which the real API server asks for exec and logs."""

import asyncio
import json
import ssl
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from aiohttp import web
from aiohttp.typedefs import Handler

from kube_sandbox.answers import Reply
from kube_sandbox.credentials import Credentials
from kube_sandbox.ports import LOOPBACK, free_port

_OUTPUT, _ERRORS, _RESULT = b"\1", b"\2", b"\3"
_PROTOCOLS = ("v5.channel.k8s.io", "v4.channel.k8s.io")


class Pods(Protocol):
    def answer(self, name: str, command: Sequence[str]) -> Reply: ...
    def log(self, name: str) -> str: ...


@contextmanager
def serving_kubelet(credentials: Credentials, pods: Pods) -> Iterator[int]:
    """Yields the port. The pods make up their answers: nothing that is sent here is run."""

    async def execute(request: web.Request) -> web.StreamResponse:
        socket = web.WebSocketResponse(protocols=_PROTOCOLS)
        await socket.prepare(request)
        reply = pods.answer(request.match_info["pod"], request.query.getall("command"))
        for channel, name, text in (_OUTPUT, "output", reply.stdout), (_ERRORS, "error", reply.stderr):
            if text and name in request.query:
                await socket.send_bytes(channel + (text.encode() if isinstance(text, str) else text))
        await socket.send_bytes(_RESULT + json.dumps(_status(reply.exit_code)).encode())
        await socket.close()
        return socket

    async def log(request: web.Request) -> web.StreamResponse:
        return web.Response(text=pods.log(request.match_info["pod"]))

    application = web.Application(middlewares=[_ignore_cuts])
    application.router.add_get("/exec/{namespace}/{pod}/{container}", execute)
    application.router.add_get("/containerLogs/{namespace}/{pod}/{container}", log)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(credentials.certificate, credentials.key)
    loop, runner, port = asyncio.new_event_loop(), web.AppRunner(application, shutdown_timeout=1), free_port()
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, LOOPBACK, port, ssl_context=tls).start())
    thread = threading.Thread(target=loop.run_forever, name="kubelet", daemon=True)
    thread.start()
    try:
        yield port
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.run_until_complete(runner.cleanup())
        loop.close()


def _status(code: int) -> dict[str, object]:
    if not code:
        return {"metadata": {}, "status": "Success"}
    return {
        "metadata": {},
        "status": "Failure",
        "reason": "NonZeroExitCode",
        "message": f"command terminated with non-zero exit code: {code}",
        "details": {"causes": [{"reason": "ExitCode", "message": str(code)}]},
    }


@web.middleware
async def _ignore_cuts(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except ConnectionError:
        return web.Response()
