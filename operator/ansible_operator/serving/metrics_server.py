"""/metrics, in the clear or over TLS, and for everyone or for accounts that RBAC admits."""

import hashlib
import re
import socket
import ssl
import time
from contextlib import AbstractAsyncContextManager
from pathlib import Path

import prometheus_client
from aiohttp import web

from ansible_operator.base.errors import FatalError
from ansible_operator.config.settings import Settings
from ansible_operator.kube.client import KubeClient
from ansible_operator.kube.errors import ApiError
from ansible_operator.serving.certificates import CERTIFICATE, server_context, write_self_signed
from ansible_operator.serving.listeners import serving
from ansible_operator.telemetry.logs import get_logger
from ansible_operator.telemetry.role_metrics import RoleMetrics

_SECONDS_TO_TRUST_A_REVIEW = 60

log = get_logger("metrics")


class MetricsServer:
    def __init__(
        self, settings: Settings, client: KubeClient, role_metrics: RoleMetrics, scratch: Path
    ) -> None:
        self._settings, self._client, self._role_metrics = settings, client, role_metrics
        self._admitted: dict[bytes, float] = {}
        self._context: ssl.SSLContext | None = None
        self.mounted_certificate = (
            settings.metrics_secure and (settings.metrics_cert_dir / CERTIFICATE).exists()
        )
        if settings.metrics_secure:
            folder = settings.metrics_cert_dir if self.mounted_certificate else scratch
            if not self.mounted_certificate:
                write_self_signed(folder)
            try:
                self._context = self._latest = server_context(folder)
            except OSError as error:
                raise FatalError(f"cannot use tls.crt and tls.key in {folder}: {error}") from None
            self._context.sni_callback = lambda connection, *_: setattr(connection, "context", self._latest)

    def serving(self, listener: socket.socket) -> AbstractAsyncContextManager[None]:
        application = web.Application()
        application.router.add_get("/metrics", self._handle)
        return serving(application, {listener: self._context})

    async def reload_certificate(self) -> None:
        try:
            self._latest = server_context(self._settings.metrics_cert_dir)
        except OSError as error:
            log.error("The new certificate cannot be used; keeping the old one", error=str(error))
        else:
            log.info("Loaded the new certificate")

    async def _handle(self, request: web.Request) -> web.Response:
        if self._settings.metrics_require_rbac:
            try:
                await self._admit(request)
            except ApiError as error:
                log.error("Cannot review the token of a scrape", error=str(error))
                raise web.HTTPInternalServerError(
                    text="the operator cannot review tokens; see its log\n"
                ) from None
        body = prometheus_client.generate_latest()
        for name in self._role_metrics.bare_counters():
            body = re.sub(rb"(?m)^(# \w+ )?%b_total " % name.encode(), rb"\g<1>%b " % name.encode(), body)
        return web.Response(body=body, headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})

    async def _admit(self, request: web.Request) -> None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not token:
            raise web.HTTPUnauthorized
        now, fingerprint = time.monotonic(), hashlib.sha256(token.encode(errors="replace")).digest()
        self._admitted = {known: expiry for known, expiry in self._admitted.items() if expiry > now}
        if fingerprint in self._admitted:
            return
        path = "/apis/authentication.k8s.io/v1/tokenreviews"
        identity = (await self._client.call("POST", path, {"spec": {"token": token}}))["status"]
        if not identity.get("authenticated"):
            raise web.HTTPUnauthorized
        user = identity["user"]
        question = {field: user.get(field) for field in ("uid", "groups", "extra")} | {
            "user": user["username"],
            "nonResourceAttributes": {"path": "/metrics", "verb": "get"},
        }
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        if not (await self._client.call("POST", path, {"spec": question}))["status"].get("allowed"):
            raise web.HTTPForbidden(text=f"{user['username']} may not get /metrics\n")
        self._admitted[fingerprint] = now + _SECONDS_TO_TRUST_A_REVIEW
