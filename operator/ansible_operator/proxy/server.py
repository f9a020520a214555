"""The proxy's two loopback listeners, and the tokens that open them."""

import json
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from http import HTTPStatus
from pathlib import Path

from aiohttp import web

from ansible_operator.kube.cache import Cache
from ansible_operator.kube.client import KubeClient
from ansible_operator.kube.discovery import Discovery
from ansible_operator.plugins.client import BATCH_PREFIX, PORT_VARIABLE, TLS_PORT_VARIABLE, TOKEN_VARIABLE
from ansible_operator.proxy.batch import Batch
from ansible_operator.proxy.passthrough import Passthrough, status_response
from ansible_operator.proxy.sessions import Session
from ansible_operator.serving.certificates import CERTIFICATE, server_context, write_self_signed
from ansible_operator.serving.listeners import loopback_listener, serving

_LARGEST_REQUEST = 64 * 2**20


class Proxy:
    """Go clients send no token over plain HTTP, so kubeconfigs get TLS. Built-in actions skip its cost."""

    def __init__(
        self, client: KubeClient, discovery: Discovery, cache: Cache, folder: Path, port: int
    ) -> None:
        self._batch = Batch(client, discovery, cache)
        self._passthrough = Passthrough(client, discovery, cache)
        self._sessions: dict[str, Session] = {}
        self._folder = folder
        self._secure, self._plain = loopback_listener(port, "--proxy-port"), loopback_listener(0)
        write_self_signed(folder)

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        application = web.Application(client_max_size=_LARGEST_REQUEST)
        application.router.add_route("*", "/{path:.*}", self._handle)
        async with serving(application, {self._secure: server_context(self._folder), self._plain: None}):
            yield

    @contextmanager
    def admitting(self, session: Session) -> Iterator[None]:
        self._sessions[session.token] = session
        try:
            yield
        finally:
            del self._sessions[session.token]

    def write_credentials(self, session: Session, kubeconfig: Path) -> dict[str, str]:
        """Write the run's kubeconfig, and return the variables that lead to the proxy."""
        name = "ansible-operator"
        cluster = {
            "server": f"https://127.0.0.1:{_port(self._secure)}",
            "certificate-authority": str(self._folder / CERTIFICATE),
        }
        content = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": name, "cluster": cluster}],
            "users": [{"name": name, "user": {"token": session.token}}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "current-context": name,
        }
        kubeconfig.touch(mode=0o600)
        kubeconfig.write_text(json.dumps(content))
        return {
            "KUBECONFIG": str(kubeconfig),
            "K8S_AUTH_KUBECONFIG": str(kubeconfig),
            PORT_VARIABLE: str(_port(self._plain)),
            TLS_PORT_VARIABLE: str(_port(self._secure)),
            TOKEN_VARIABLE: session.token,
        }

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        session = self._sessions.get(token) if scheme.lower() == "bearer" else None
        if session is None:
            return status_response(
                HTTPStatus.UNAUTHORIZED, "the proxy admits only the token of a running playbook"
            )
        if request.path.startswith(BATCH_PREFIX):
            return await self._batch.handle(request.path.removeprefix(BATCH_PREFIX), request, session)
        return await self._passthrough.handle(request, session)


def _port(listener: socket.socket) -> int:
    return int(listener.getsockname()[1])
