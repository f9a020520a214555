"""Requests to the API server. Each has a time-out and waits its turn."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import aiohttp
from aiohttp.http_exceptions import HttpProcessingError
from kubernetes.aio.client.rest import RESTClientObject
from multidict import CIMultiDict
from yarl import URL

from ansible_operator.base.build import VERSION
from ansible_operator.base.durations import format_duration
from ansible_operator.base.errors import FatalError
from ansible_operator.kube.credentials import load_configuration
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.nesting import decode
from ansible_operator.kube.objects import JSON, Obj
from ansible_operator.kube.outage import Outage
from ansible_operator.kube.pacing import Throttle
from ansible_operator.process.tenure import Tenure
from ansible_operator.telemetry import metrics

USER_AGENT = f"ansible-operator/{VERSION}"

_PAUSES = (0.2, 1.0, 2.0)
# More is taken for a mistake.
_LONGEST_RETRY_AFTER = 300
_SECONDS_BETWEEN_LOGINS = 1
_LONGEST_EVENT = 16 * 2**20
# They change nothing, and an operator that stands by needs them to serve its metrics.
_REVIEWS = (
    "/apis/authentication.k8s.io/v1/tokenreviews",
    "/apis/authorization.k8s.io/v1/subjectaccessreviews",
)


class KubeClient:
    def __init__(
        self, kubeconfig: str | None, scratch: Path, timeout: float, throttle: Throttle, tenure: Tenure
    ) -> None:
        self.timeout = timeout
        self._throttle, self._tenure = throttle, tenure
        self._kubeconfig, self._scratch = kubeconfig, scratch
        self._rest: Any = None
        self._login_lock = asyncio.Lock()
        self._logged_in_at = 0.0
        self._outage = Outage()

    @property
    def server(self) -> URL:
        return URL(self._rest.configuration.host.rstrip("/"))

    async def connect(self) -> None:
        await self._log_in()
        try:
            await self.call("GET", "/api")
        except ApiError as error:
            if error.status == HTTPStatus.UNAUTHORIZED:
                raise FatalError(f"the API server at {self.server} does not accept the credentials") from None
            raise FatalError(str(error)) from None
        self._outage.reported = True

    async def close(self) -> None:
        if self._rest:
            await self._rest.close()

    def report_silence(self, seconds: float) -> None:
        """For a caller that gave up sooner than this client would."""
        self._outage.begin(
            f"cannot reach the API server at {self.server}: no answer in {format_duration(seconds)}"
        )

    async def credentials(self) -> dict[str, str]:
        settings = await self._rest.configuration.auth_settings()
        return {"Authorization": settings["BearerToken"]["value"].strip()} if settings else {}

    async def call(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        query: Mapping[str, Any] | None = None,
        content_type: str = JSON,
        vital: bool = False,
    ) -> Obj:
        target = f"{path}?{urlencode(query)}" if query else path
        headers = {"Accept": JSON, "Content-Type": content_type}
        response = await self.send(method, target, body, headers, vital=vital)
        payload = await self.read(response)
        if response.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise ApiError.from_response(response.status, payload)
        try:
            answer: Obj = decode(payload)
        except ValueError:
            raise ApiError(0, f"{self.server} does not answer as a Kubernetes API server") from None
        return answer

    async def get_at_most(self, path: str, query: Mapping[str, Any], most: float) -> bytearray | None:
        """The body, or None if it has more than so many bytes."""
        body = bytearray()
        async with await self.send("GET", f"{path}?{urlencode(query)}", None, {"Accept": JSON}) as response:
            if response.status >= HTTPStatus.MULTIPLE_CHOICES:
                raise ApiError.from_response(response.status, await self.read(response))
            while len(body) <= most and (chunk := await self.read(response, 2**16)):
                body += chunk
        return body if len(body) <= most else None

    async def find(self, path: str, *, vital: bool = False) -> Obj | None:
        try:
            return await self.call("GET", path, vital=vital)
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return None

    async def watch(self, path: str, version: int, seconds: int) -> AsyncIterator[Obj | None]:
        """None comes first, once the server has accepted.

        The server ends the stream after `seconds`, so a longer silence is a lost connection.
        """
        query = {"watch": 1, "allowWatchBookmarks": 1, "resourceVersion": version, "timeoutSeconds": seconds}
        silence = seconds + min(self.timeout, 10)
        async with await self.send("GET", f"{path}?{urlencode(query)}", silence=silence) as response:
            if response.status != HTTPStatus.OK:
                raise ApiError.from_response(response.status, await self.read(response))
            yield None
            while True:
                with self._transport_errors(silence, report_drops=False):
                    line = await response.content.readline(max_line_length=_LONGEST_EVENT)
                if not line.endswith(b"\n"):
                    return
                event = decode(line)
                if event["type"] == "ERROR":
                    raise ApiError(event["object"].get("code", 500), event["object"].get("message", ""))
                yield event

    @asynccontextmanager
    async def websocket(
        self, target: str, protocol: str, *, explains: bool = True
    ) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        await self._wait_for_turn()
        configuration = self._rest.configuration
        with self._transport_errors(self.timeout, report_drops=False):
            try:
                async with self._rest.pool_manager.ws_connect(
                    URL(f"{self.server}{target}", encoded=True),
                    protocols=[protocol],
                    headers={"User-Agent": USER_AGENT, **await self.credentials()},
                    proxy=configuration.proxy,
                    proxy_headers=configuration.proxy_headers,
                    server_hostname=configuration.tls_server_name,
                ) as socket:
                    yield socket
                    return
            except aiohttp.WSServerHandshakeError as error:
                status = error.status
        if not explains:
            raise ApiError.from_response(status, b"")
        # aiohttp keeps the body of a refusal to itself, so the server is asked again, for its words.
        refusal = await self.send("GET", target)
        body = await self.read(refusal)
        raise ApiError.from_response(status, body if refusal.status == status else b"")

    async def open_stream(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """A bare connection to the server, for protocols that take over from HTTP."""
        await self._wait_for_turn()
        server, configuration = self.server, self._rest.configuration
        hop = URL(configuration.proxy) if configuration.proxy else server
        reader, writer = await asyncio.open_connection(hop.host, hop.port)
        try:
            if configuration.proxy:
                place = f"{server.host_subcomponent}:{server.port}"
                login = aiohttp.BasicAuth.from_url(hop)
                extra = f"Proxy-Authorization: {login.encode()}\r\n" if login else ""
                writer.write(f"CONNECT {place} HTTP/1.1\r\nHost: {place}\r\n{extra}\r\n".encode())
                if (status := (await reader.readuntil(b"\r\n\r\n")).split()[1]) != b"200":
                    raise ConnectionError(f"the proxy {hop.host} answers {status.decode()}")
            if server.scheme == "https":
                name = configuration.tls_server_name or server.host
                await writer.start_tls(self._rest.ssl_context, server_hostname=name)
        except BaseException:
            writer.close()
            raise
        return reader, writer

    async def read(self, response: aiohttp.ClientResponse, most: int | None = None) -> bytes:
        """The whole body, or the next piece of at most so many bytes."""
        with self._transport_errors(self.timeout):
            return await (response.read() if most is None else response.content.read(most))

    async def send(
        self,
        method: str,
        target: str,
        body: Any = None,
        headers: Mapping[str, str] | None = None,
        *,
        silence: float | None = None,
        vital: bool = False,
    ) -> aiohttp.ClientResponse:
        """Repeats a request where that is safe. `silence` replaces the time-out; 0 is none.

        A `vital` request, one for the Lease, waits neither for its turn nor for a pause to end.
        """
        silence = self.timeout if silence is None else silence
        for pause in (*_PAUSES, None):
            if not vital:
                await self._wait_for_turn(method, target)
            try:
                response = await self._send_once(method, target, body, headers or {}, silence)
            except ApiError as error:
                unsent = isinstance(error.__cause__, aiohttp.ClientConnectorError)
                waited = isinstance(error.__cause__, TimeoutError)
                if pause is None or waited or not (unsent or method == "GET"):
                    raise
            else:
                busy = response.status == HTTPStatus.TOO_MANY_REQUESTS
                stale = response.status == HTTPStatus.UNAUTHORIZED
                if (busy or response.status >= 500) and (asked := _retry_after(response)):
                    self._throttle.pause(method, target, asked)
                if pause is None or not (busy or stale or (response.status >= 500 and method == "GET")):
                    return response
                response.release()
                if stale:
                    await self._log_in_again()
            await asyncio.sleep(pause)
        raise AssertionError("the last attempt returns or raises")

    async def _wait_for_turn(self, method: str = "", target: str = "") -> None:
        metrics.api_throttled.inc(await self._throttle.wait(method, target))
        # After a freeze, requests wake up before the election does.
        if not self._tenure.seconds_left and not target.startswith(_REVIEWS):
            raise ApiError(0, "this operator's Lease has run out")

    async def _send_once(
        self, method: str, target: str, body: Any, headers: Mapping[str, str], silence: float
    ) -> aiohttp.ClientResponse:
        server = self.server
        timeout = aiohttp.ClientTimeout(total=None, connect=min(self.timeout, 10), sock_read=silence or None)
        with self._transport_errors(silence):
            all_headers = CIMultiDict(headers)
            all_headers.setdefault("User-Agent", USER_AGENT)
            all_headers.update({"Accept-Encoding": "identity", **await self.credentials()})
            answer = await self._rest.request(
                method,
                URL(f"{server}{target}", encoded=True),
                headers=all_headers,
                body=body,
                _request_timeout=timeout,
            )
        response: aiohttp.ClientResponse = answer.response
        status = response.status
        metrics.api_requests.labels(status, server.raw_authority, method).inc()
        if status in (429, 502, 503, 504) or (status == 500 and method == "GET"):
            self._outage.begin(f"the API server at {server} answers {status} {response.reason}")
        elif status != HTTPStatus.UNAUTHORIZED:
            self._outage.end()
        return response

    @contextmanager
    def _transport_errors(self, silence: float, report_drops: bool = True) -> Iterator[None]:
        try:
            yield
        except (aiohttp.ClientError, HttpProcessingError, OSError) as error:
            silent = isinstance(error, TimeoutError)
            cause = str(error) or type(error).__name__
            if isinstance(error, aiohttp.ClientConnectorError):
                cause = str(error.os_error)
            elif silent:
                waited = (
                    min(self.timeout, 10) if isinstance(error, aiohttp.ConnectionTimeoutError) else silence
                )
                cause = f"no answer in {format_duration(waited)}"
            message = f"cannot reach the API server at {self.server}: {cause}"
            if silent or report_drops:
                self._outage.begin(message)
            raise ApiError(0, message) from error

    async def _log_in(self) -> None:
        configuration = await load_configuration(self._kubeconfig, self._scratch)
        self._logged_in_at = time.monotonic()
        if self._rest and not configuration.cert_file:
            self._rest.configuration = configuration
            return
        try:
            previous, self._rest = self._rest, RESTClientObject(configuration)
        except OSError as error:
            raise FatalError(f"cannot use the kubeconfig's certificates: {error}") from None
        if previous:
            await previous.close()

    async def _log_in_again(self) -> None:
        """A rotated token or certificate is on disk before the library would look for it."""
        async with self._login_lock:
            if time.monotonic() - self._logged_in_at > _SECONDS_BETWEEN_LOGINS:
                try:
                    async with asyncio.timeout(self.timeout):
                        await self._log_in()
                except (FatalError, TimeoutError) as error:
                    self._outage.begin(f"cannot renew the credentials: {error}")
                else:
                    self._outage.begin(f"the API server at {self.server} refused the credentials; read anew")


def _retry_after(response: aiohttp.ClientResponse) -> float:
    """The API server gives seconds, and a proxy in front of it may give a date."""
    text = response.headers.get("Retry-After", "")
    try:
        seconds = int(text) if text.isdecimal() else parsedate_to_datetime(text).timestamp() - time.time()
    except ValueError:
        return 0
    return min(max(seconds, 0), _LONGEST_RETRY_AFTER)
