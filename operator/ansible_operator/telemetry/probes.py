"""/healthz and /readyz, served from a thread so that they still answer when the control loop does not."""

import asyncio
import socket
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NoReturn

_BEAT_SECONDS = 1
_STUCK_SECONDS = 10


class Probes:
    def __init__(self) -> None:
        self._last_beat = time.monotonic()
        self._unready: str | None = "starting"

    async def beat(self, unready: Callable[[], str | None]) -> NoReturn:
        """Runs in the control loop. `unready` gives the reason for not being ready, if any."""
        while True:
            self.refresh(unready())
            await asyncio.sleep(_BEAT_SECONDS)

    def refresh(self, unready: str | None) -> None:
        self._last_beat, self._unready = time.monotonic(), unready

    def trouble(self, path: str) -> str | None:
        if (silence := time.monotonic() - self._last_beat) > _STUCK_SECONDS:
            return f"the control loop has been stuck for {silence:.0f}s"
        return self._unready if path == "/readyz" else None

    def serve(self, listener: socket.socket) -> None:
        probes = self

        class Handler(BaseHTTPRequestHandler):
            timeout = 5

            def do_GET(self) -> None:
                path = self.path.partition("?")[0].rstrip("/").removesuffix("/ping")
                if path not in ("/healthz", "/readyz"):
                    return self.send_error(404)
                trouble = probes.trouble(path)
                body = (trouble or "ok").encode()
                self.send_response(500 if trouble else 200)
                self.send_header("Content-Type", "text/plain; charset=utf-8")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)
                return None

            def log_message(self, format: str, *args: Any) -> None:
                pass

        class Server(ThreadingHTTPServer):
            def handle_error(self, request: Any, client_address: Any) -> None:
                """A prober that hangs up is not worth a traceback."""

        server = Server(("", 0), Handler, bind_and_activate=False)
        server.socket.close()
        server.socket = listener
        threading.Thread(target=server.serve_forever, args=(60,), name="probes", daemon=True).start()
