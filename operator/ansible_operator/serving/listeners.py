"""Listening sockets, and serving an aiohttp application on them."""

import os
import socket
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from aiohttp import web

from ansible_operator.base.errors import FatalError
from ansible_operator.config.settings import Address
from ansible_operator.telemetry.logs import get_logger

log = get_logger("cmd")


def listener(address: Address, flag: str) -> socket.socket:
    both_families = not address.host and socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if both_families or ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(address, family=family, dualstack_ipv6=both_families)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise FatalError(f"cannot listen on {address}: {cause}; choose another with {flag}") from None


def loopback_listener(port: int, flag: str = "") -> socket.socket:
    """Runs are told the port, so a taken one is no reason to stop."""
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError:
        log.warning(f"The port of {flag} is taken; using another", port=port)
        return socket.create_server(("127.0.0.1", 0))


@asynccontextmanager
async def serving(
    application: web.Application, listeners: Mapping[socket.socket, ssl.SSLContext | None]
) -> AsyncIterator[None]:
    # When a task is killed, so is the request that it was waiting for.
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.2, handler_cancellation=True)
    await runner.setup()
    try:
        for sock, context in listeners.items():
            await web.SockSite(runner, sock, ssl_context=context).start()
        yield
    finally:
        await runner.cleanup()
