"""Upgraded connections: exec, attach and port-forward, over WebSocket or SPDY."""

import asyncio
from contextlib import closing, suppress
from http import HTTPStatus

from aiohttp import web

from ansible_operator.kube.client import USER_AGENT, KubeClient
from ansible_operator.kube.errors import ApiError

_CHUNK = 2**16
_END_OF_HEAD = b"\r\n\r\n"


async def tunnel(request: web.BaseRequest, client: KubeClient) -> web.Response:
    """Neither protocol is read: after the API server's 101, bytes are copied both ways."""
    try:
        async with asyncio.timeout(client.timeout):
            reader, writer = await client.open_stream()
        with closing(writer):
            async with asyncio.timeout(client.timeout):
                writer.write(await _head(request, client))
                head = await reader.readuntil(_END_OF_HEAD)
                status = int(head.split()[1])
                if status != HTTPStatus.SWITCHING_PROTOCOLS:
                    raise ApiError.from_response(status, await _refusal(head, reader))
            await _splice(request, head, reader, writer)
    except (OSError, EOFError) as error:
        cause = str(error) or "no answer"
        raise ApiError(0, f"cannot reach the API server at {client.server}: {cause}") from None
    return web.Response(status=status)  # never sent, since the connection is closed


async def _head(request: web.BaseRequest, client: KubeClient) -> bytes:
    ours = {"Host": client.server.raw_authority, "User-Agent": USER_AGENT, **await client.credentials()}
    theirs = [(k, v) for k, v in request.headers.items() if k.title() not in (*ours, "Authorization")]
    lines = [f"{request.method} {client.server.raw_path.rstrip('/')}{request.raw_path} HTTP/1.1"]
    lines += [f"{name}: {value}" for name, value in (*ours.items(), *theirs)]
    return "\r\n".join(lines).encode(errors="surrogateescape") + _END_OF_HEAD


async def _refusal(head: bytes, reader: asyncio.StreamReader) -> bytes:
    headers = dict(line.partition(b": ")[::2] for line in head.lower().splitlines())
    if b"chunked" in headers.get(b"transfer-encoding", b""):
        return await reader.readexactly(int(await reader.readline(), 16))
    return await reader.readexactly(int(headers.get(b"content-length", 0)))


async def _splice(
    request: web.BaseRequest, head: bytes, from_server: asyncio.StreamReader, to_server: asyncio.StreamWriter
) -> None:
    if not (transport := request.transport):
        return
    from_role = asyncio.StreamReader()
    protocol, http = asyncio.StreamReaderProtocol(from_role), transport.get_protocol()
    transport.set_protocol(protocol)
    protocol.connection_made(transport)
    to_role = asyncio.StreamWriter(transport, protocol, from_role, asyncio.get_running_loop())
    to_role.write(head)
    copies = [asyncio.create_task(_copy(*ends)) for ends in ((from_server, to_role), (from_role, to_server))]
    try:
        await asyncio.wait(copies, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for copy in copies:
            copy.cancel()
        to_role.close()
        # aiohttp no longer hears from the transport, and would keep the connection on its list.
        http.connection_lost(None)


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while chunk := await reader.read(_CHUNK):
            writer.write(chunk)
            await writer.drain()
