"""A loopback relay in front of the real API server, for staging network and server faults.

Requests, with their credentials, and answers pass through unchanged. Only the request's head is parsed.
"""

import asyncio
import json
import re
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from kube_sandbox.ports import LOOPBACK, free_port
from kube_sandbox.sandbox import Sandbox

_LAST_CHUNK = b"0\r\n\r\n"
_ERROR_ANSWER = re.compile(rb"HTTP/1\.1 [45]")


@dataclass
class Request:
    method: str
    path: str  # with the query
    headers: dict[str, str]  # lower-case names
    staged_status: int | None = None


@dataclass
class _Failure:
    status: int
    method: str | None
    path: str
    remaining: int | None
    retry_after: int | None

    def takes(self, request: Request) -> bool:
        if self.remaining == 0 or self.method not in (None, request.method):
            return False
        if not re.search(self.path, request.path):
            return False
        if self.remaining:
            self.remaining -= 1
        return True

    def response(self) -> bytes:
        phrase = HTTPStatus(self.status).phrase
        status = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": self.status}
        body = json.dumps(status | {"reason": phrase.replace(" ", ""), "message": "staged by the relay"})
        body += "\n"
        retry = "" if self.retry_after is None else f"Retry-After: {self.retry_after}\r\n"
        head = f"HTTP/1.1 {self.status} {phrase}\r\nContent-Type: application/json\r\n{retry}"
        return f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()


@dataclass
class _Connection:
    stranded: bool = False
    watching: bool = False
    writers: list[asyncio.StreamWriter] = field(default_factory=list)


class Relay:
    """A context manager. Point a client at `kubeconfig`, or at `kubeconfig_for(...)`."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._port = free_port()
        self.server = f"https://{LOOPBACK}:{self._port}"
        self.kubeconfig = sandbox.credentials.write_kubeconfig(self.server, sandbox.token)
        self.requests: list[Request] = []
        self._failures: list[_Failure] = []
        self._delays: dict[str, float] = {}
        self._connections: dict[asyncio.Task[None], _Connection] = {}
        self._listener: socket.socket | None = None
        self._passing = asyncio.Event()
        self._server_tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._server_tls.load_cert_chain(sandbox.credentials.certificate, sandbox.credentials.key)
        self._client_tls = ssl.create_default_context(cafile=sandbox.credentials.certificate)

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="relay", daemon=True)
        self._thread.start()
        self.heal()
        return self

    def __exit__(self, *_: object) -> None:
        self.refuse_connections()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def kubeconfig_for(self, namespace: str, service_account: str) -> Path:
        token = self._sandbox.token_for(namespace, service_account)
        return self._sandbox.credentials.write_kubeconfig(self.server, token, namespace)

    def open_connections(self, *, watches_only: bool = False) -> int:
        """How many there are that have not been stranded."""
        connections = list(self._connections.values())
        return sum(not item.stranded and (item.watching or not watches_only) for item in connections)

    def drop_connections(self) -> None:
        """Cut every open connection. New ones work."""
        asyncio.run_coroutine_threadsafe(self._drop(), self._loop).result()

    def refuse_connections(self) -> None:
        """Cut every open connection and close the port, until `heal()`."""
        self._in_loop(self._stop_listening)
        self.drop_connections()

    def black_hole(self) -> None:
        """Open and new connections get silence. `heal()` delivers what was held, as TCP would."""
        self._in_loop(self._passing.clear)

    def strand_connections(self, *, watches_only: bool = False) -> None:
        """Open connections get silence for good, as when a firewall forgets them. New ones work."""

        def strand() -> None:
            for connection in self._connections.values():
                connection.stranded |= connection.watching or not watches_only

        self._in_loop(strand)

    def fail(
        self,
        status: int,
        *,
        method: str | None = None,
        path: str = "",
        times: int | None = None,
        retry_after: int | None = None,
    ) -> None:
        """Answer `status`, `times` times or until `heal()`. `path` is a regex that also sees the query."""
        if retry_after is None and status == HTTPStatus.TOO_MANY_REQUESTS:
            retry_after = 1
        self._in_loop(lambda: self._failures.append(_Failure(status, method, path, times, retry_after)))

    def delay(self, seconds: float, *, path: str = "") -> None:
        """Hold each request whose path matches the regex for so long, until `heal()`."""
        self._in_loop(lambda: self._delays.update({path: seconds}))

    def heal(self) -> None:
        def heal() -> None:
            self._delays.clear()
            self._failures.clear()
            self._passing.set()
            if self._listener is None:
                self._listener = socket.create_server((LOOPBACK, self._port))
                self._listener.setblocking(False)
                self._loop.add_reader(self._listener, self._accept, self._listener)

        self._in_loop(heal)

    def _in_loop(self, change: Callable[[], None]) -> None:
        async def run() -> None:
            change()

        asyncio.run_coroutine_threadsafe(run(), self._loop).result()

    def _stop_listening(self) -> None:
        if self._listener:
            self._loop.remove_reader(self._listener)
            self._listener.close()
            self._listener = None

    async def _drop(self) -> None:
        tasks = list(self._connections)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _accept(self, listener: socket.socket) -> None:
        with suppress(BlockingIOError, ConnectionError):
            accepted, connection = listener.accept()[0], _Connection()
            accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            task = self._loop.create_task(self._serve(accepted, connection))
            self._connections[task] = connection
            task.add_done_callback(self._connections.pop)

    async def _serve(self, accepted: socket.socket, connection: _Connection) -> None:
        pumps: list[asyncio.Task[None]] = []
        try:
            await self._gate(connection)  # before the handshake: a black hole does not answer that either
            from_client = asyncio.StreamReader()
            # A copy: after a cut in mid-handshake, asyncio still uses its descriptor for a while.
            transport, protocol = await self._loop.connect_accepted_socket(
                lambda: asyncio.StreamReaderProtocol(from_client), accepted.dup(), ssl=self._server_tls
            )
            to_client = asyncio.StreamWriter(transport, protocol, from_client, self._loop)
            connection.writers.append(to_client)
            port = urlsplit(self._sandbox.server).port
            from_server, to_server = await asyncio.open_connection(LOOPBACK, port, ssl=self._client_tls)
            connection.writers.append(to_server)
            pumps = [
                asyncio.create_task(self._pass_requests(connection, from_client, to_client, to_server)),
                asyncio.create_task(self._pass_bytes(connection, from_server, to_client)),
            ]
            await asyncio.wait(pumps, return_when=asyncio.FIRST_COMPLETED)
            await self._gate(connection)  # nor does it tell that the other side hung up
            to_client.close()
            await to_client.wait_closed()
        except OSError:
            pass  # one side went away, which the other learns below
        finally:
            for writer in connection.writers:
                writer.transport.abort()
            for pump in pumps:
                pump.cancel()
            await asyncio.gather(*pumps, return_exceptions=True)
            await asyncio.sleep(0)  # the transports let go of their sockets on the next turn
            with suppress(OSError):
                accepted.shutdown(socket.SHUT_RDWR)
            accepted.close()

    async def _gate(self, connection: _Connection) -> None:
        await self._passing.wait()
        if connection.stranded:
            await asyncio.Future()

    async def _pass_bytes(
        self, connection: _Connection, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        while data := await reader.read(1 << 16):
            await self._gate(connection)
            if data.endswith(_LAST_CHUNK) or _ERROR_ANSWER.match(data):
                connection.watching = False  # it goes back to the client's pool
            writer.write(data)
            await writer.drain()

    async def _pass_requests(
        self,
        connection: _Connection,
        from_client: asyncio.StreamReader,
        to_client: asyncio.StreamWriter,
        to_server: asyncio.StreamWriter,
    ) -> None:
        while True:
            head = await from_client.readuntil(b"\r\n\r\n")
            request = _parse(head)
            body = await _read_body(request, from_client)
            if delays := [seconds for path, seconds in self._delays.items() if re.search(path, request.path)]:
                await asyncio.sleep(max(delays))
            await self._gate(connection)
            failure = next((failure for failure in self._failures if failure.takes(request)), None)
            request.staged_status = failure.status if failure else None
            self.requests.append(request)
            connection.watching = "watch=" in request.path and not failure
            if failure:
                to_client.write(failure.response())
                continue
            to_server.write(head + body)
            if "upgrade" in request.headers:
                return await self._pass_bytes(connection, from_client, to_server)


def _parse(head: bytes) -> Request:
    first, *lines = head.decode("latin-1").strip().split("\r\n")
    method, path, _ = first.split(" ")
    fields = (line.partition(":") for line in lines)
    return Request(method, path, {name.lower(): value.strip() for name, _, value in fields})


async def _read_body(request: Request, reader: asyncio.StreamReader) -> bytes:
    if request.headers.get("transfer-encoding") != "chunked":
        return await reader.readexactly(int(request.headers.get("content-length", 0)))
    body = b""
    while True:
        line = await reader.readline()
        size = int(line.partition(b";")[0], 16)
        body += line + await reader.readexactly(size + 2)
        if size == 0:
            return body
