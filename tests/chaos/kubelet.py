"""The simulated kubelet's port, at which the real API server asks for exec and logs."""

import asyncio
import json
import ssl
import threading
from contextlib import contextmanager

from aiohttp import web

from kube_sandbox.ports import LOOPBACK, free_port

_OUTPUT, _RESULT = b"\1", b"\3"


@contextmanager
def serving_kubelet(credentials, pods):
    """Yields the port. The pods make up their answers: nothing that is sent here is run."""

    async def execute(request):
        socket = web.WebSocketResponse(protocols=["v4.channel.k8s.io"])
        await socket.prepare(request)
        output = pods.answer(request.match_info["pod"], request.query.getall("command"))
        if output:
            await socket.send_bytes(_OUTPUT + output)
        result = {"status": "Failure", "message": "no such file"} if output is None else {"status": "Success"}
        await socket.send_bytes(_RESULT + json.dumps(result).encode())
        await socket.close()
        return socket

    async def log(request):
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


@web.middleware
async def _ignore_cuts(request, handler):
    try:
        return await handler(request)
    except ConnectionError:
        return web.Response()
