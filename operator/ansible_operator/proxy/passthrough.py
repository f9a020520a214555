"""Ordinary Kubernetes requests, as stock modules, helm and kubectl make them."""

import json
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from http.client import responses
from typing import Any

import aiohttp
from aiohttp import web
from multidict import CIMultiDict

from ansible_operator.kube.cache import Cache
from ansible_operator.kube.client import USER_AGENT, KubeClient
from ansible_operator.kube.discovery import Discovery
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.interests import View
from ansible_operator.kube.nesting import decode
from ansible_operator.kube.objects import APPLY_PATCH, JSON, Key, Kind, Obj
from ansible_operator.kube.selectors import Selector
from ansible_operator.proxy.paths import Target, parse_path
from ansible_operator.proxy.sessions import Session
from ansible_operator.proxy.tunnel import tunnel
from ansible_operator.telemetry.logs import get_logger

_PER_CONNECTION = {
    "accept-encoding",
    "authorization",
    "connection",
    "content-encoding",
    "content-length",
    "expect",
    "host",
    "keep-alive",
    "transfer-encoding",
}
_STREAMED_SUBRESOURCES = ("log", "proxy")
_CACHEABLE_QUERY = {"labelSelector", "limit", "pretty", "timeout"}

log = get_logger("proxy")


def status_response(code: int, message: str) -> web.Response:
    reason = responses.get(code, "Unknown").replace(" ", "")
    status = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code}
    return web.json_response(status | {"reason": reason, "message": message}, status=code)


class Passthrough:
    def __init__(self, client: KubeClient, discovery: Discovery, cache: Cache) -> None:
        self._client, self._discovery, self._cache = client, discovery, cache

    async def handle(self, request: web.BaseRequest, session: Session) -> web.StreamResponse:
        target = parse_path(request.path)
        what = "/".join(filter(None, [target.plural, target.subresource])) if target else "discovery"
        description = f"{request.method} {what}"
        response: web.StreamResponse
        try:
            if "Upgrade" in request.headers:
                response = await tunnel(request, self._client)
            else:
                kind = await self._discovery.resource(target.api_version, target.plural) if target else None
                response = await self._serve(request, session, target, kind)
        except ApiError as error:
            response = status_response(error.status or HTTPStatus.BAD_GATEWAY, str(error))
        refusal = None
        if response.status >= HTTPStatus.BAD_REQUEST:
            body = getattr(response, "body", None)
            refusal = ApiError.from_response(response.status, body if isinstance(body, bytes) else b"")
        session.exchanged(description, refusal)
        return response

    async def _serve(
        self, request: web.BaseRequest, session: Session, target: Target | None, kind: Kind | None
    ) -> web.StreamResponse:
        body = await _body(request)
        endless = any(
            request.query.get(flag, "false").lower() not in ("0", "false") for flag in ("watch", "follow")
        )
        if endless or (target and target.subresource.startswith(_STREAMED_SUBRESOURCES)):
            return await self._stream(request, body)
        if not target or not kind:
            return await self._forward(request, body)
        key = kind.key(target.namespace, target.name)
        if request.method == "GET":
            return await self._read(request, session, key, target.subresource)
        if isinstance(body, dict) and kind.is_secret:
            session.redactor.learn_secret(body)
        creates = request.method == "POST" and not target.name and kind.watchable
        creates = creates and isinstance(body, dict) and isinstance(body.get("metadata"), dict)
        if creates and self._cache.is_watched_kind(kind):
            session.keep_in_shard(body)
        if creates and session.injects_owner:
            log.debug("Injecting owner reference", kind=kind.name, owner=session.key.name)
            session.mark_as_owned(body, key)
            if session.watch.watch_dependent_resources and session.may_cache(kind):
                self._start_watch(session, key)
        response = await self._forward(request, body)
        dry_run = "dryRun" in request.query or (isinstance(body, dict) and bool(body.get("dryRun")))
        if response.status < HTTPStatus.MULTIPLE_CHOICES and not dry_run:
            await self._follow_write(request, session, key, response)
        return response

    async def _read(
        self, request: web.BaseRequest, session: Session, key: Key, subresource: str
    ) -> web.Response:
        kind, cache = key.kind, self._cache
        selector = Selector.parse_equalities(request.query.get("labelSelector", ""))
        plain = (
            subresource in ("", "status") and set(request.query) <= _CACHEABLE_QUERY and _takes_json(request)
        )
        if (
            plain
            and selector is not None
            and session.may_cache(kind)
            and "Impersonate-User" not in request.headers
        ):
            self._start_watch(session, key)
            wanted = key if key.name else View(kind, key.namespace, selector)
            if informer := cache.informer(kind, key.namespace):
                session.subscription.hold(wanted)
                if isinstance(wanted, View):
                    hit = cache.knows(wanted)
                    members = sorted((await cache.list(wanted)).items())
                    for _, member in members:
                        session.handled(kind, member)
                    if all(member.is_whole for _, member in members):
                        items = [member.raw for _, member in members]
                        return _from_cache(_as_list(kind, informer.position, items), hit)
                elif cache.knows(key) and (entry := cache.peek(key)) and entry.is_whole:
                    session.handled(kind, entry)
                    return _from_cache(entry.raw, hit=True)
        response = await self._forward(request, None)
        if response.status == HTTPStatus.OK and (answer := _json(response)):
            if answer.get("kind") == kind.name:
                session.handled(kind, cache.observe(kind, answer))
            elif kind.is_secret:
                for secret in answer.get("items") or []:
                    session.redactor.learn_secret(secret)
        return response

    def _start_watch(self, session: Session, key: Key) -> None:
        if key.kind.namespaced or session.watch.watch_cluster_scoped_resources:
            self._cache.watch(key.kind, key.namespace)

    async def _follow_write(
        self, request: web.BaseRequest, session: Session, key: Key, response: web.Response
    ) -> None:
        """Whatever the run reads next must show what it has just written."""
        answer = _json(response)
        if request.method != "DELETE" and answer.get("kind") == key.kind.name and key.kind.watchable:
            session.handled(key.kind, self._cache.observe(key.kind, answer))
        elif self._cache.informer(key.kind, key.namespace):
            with suppress(ApiError):  # the write did succeed, and the watch will tell of it
                if key.name:
                    await self._cache.refresh(key)
                elif request.method == "DELETE":
                    for member in self._cache.members(View(key.kind, key.namespace, Selector())):
                        await self._cache.refresh(member)

    async def _send(
        self, request: web.BaseRequest, body: Any, silence: float | None
    ) -> aiohttp.ClientResponse:
        headers = CIMultiDict(_end_to_end(request.headers))
        headers["User-Agent"] = f"{USER_AGENT} {headers.get('User-Agent', '')}".strip()
        if isinstance(body, bytes) and request.content_type == APPLY_PATCH:
            headers["Content-Type"] = f"{APPLY_PATCH}; charset=utf-8"  # or the library would quote it as JSON
        return await self._client.send(request.method, request.raw_path, body, headers, silence=silence)

    async def _forward(self, request: web.BaseRequest, body: Any) -> web.Response:
        answer = await self._send(request, body, None)
        return web.Response(
            status=answer.status, headers=_end_to_end(answer.headers), body=await self._client.read(answer)
        )

    async def _stream(self, request: web.BaseRequest, body: Any) -> web.StreamResponse:
        """A quiet stream is healthy, so only the task's deadline bounds it."""
        async with await self._send(request, body, 0) as answer:
            if answer.status >= HTTPStatus.BAD_REQUEST:
                raise ApiError.from_response(answer.status, await self._client.read(answer))
            response = web.StreamResponse(status=answer.status, headers=_end_to_end(answer.headers))
            try:
                await response.prepare(request)
                async for chunk in answer.content.iter_any():
                    await response.write(chunk)
            except (aiohttp.ClientError, OSError):
                if request.transport:
                    request.transport.abort()  # a broken stream must not look complete
            return response


async def _body(request: web.BaseRequest) -> Any:
    """Parsed if it is JSON."""
    raw = await request.read()
    if not raw:
        return None
    is_json = "json" in request.headers.get("Content-Type", JSON)
    if is_json or request.content_type == APPLY_PATCH:
        try:
            return json.loads(raw)
        except (ValueError, RecursionError) as error:
            if is_json:
                raise ApiError(HTTPStatus.BAD_REQUEST, f"the request is not valid JSON: {error}") from None
    return raw


def _takes_json(request: web.BaseRequest) -> bool:
    accepted = [part.strip() for part in request.headers.get("Accept", JSON).split(",")]
    return not any("as=" in part for part in accepted) and (JSON in accepted or "*/*" in accepted)


def _json(response: web.Response) -> Obj:
    if response.content_type == JSON and isinstance(response.body, bytes):
        with suppress(ValueError):
            return answer if isinstance(answer := decode(response.body), dict) else {}
    return {}


def _end_to_end(headers: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers.items() if name.lower() not in _PER_CONNECTION]


def _as_list(kind: Kind, version: int, items: list[bytes]) -> bytes:
    head = {
        "apiVersion": kind.api_version,
        "kind": f"{kind.name}List",
        "metadata": {"resourceVersion": str(version)},
    }
    return json.dumps(head).encode()[:-1] + b',"items":[' + b",".join(items) + b"]}"


def _from_cache(body: bytes, hit: bool) -> web.Response:
    return web.Response(body=body, content_type=JSON, headers={"X-Cache": "HIT" if hit else "MISS"})
