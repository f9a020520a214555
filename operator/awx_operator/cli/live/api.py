"""Synchronous requests to the API server, in one namespace. It also serves a plan as its `Cluster`."""

import argparse
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, urlencode

import urllib3

from ansible_operator.base.build import VERSION
from ansible_operator.base.durations import format_duration
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.nesting import decode
from ansible_operator.kube.objects import Kind, api_root
from awx_operator.cli.exits import CommandError
from awx_operator.cli.live import kubeconfig
from awx_operator.core.objects import API_VERSIONS, Object

USER_AGENT = f"awx-operator-cli/{VERSION}"
PARALLEL_REQUESTS = 8


class Refused(ApiError, CommandError):
    """`status` is 0 when no answer came."""

    @property
    def is_forbidden(self) -> bool:
        return self.reason == "Forbidden"


@contextmanager
def connect(flags: argparse.Namespace, namespace: str | None = None) -> Iterator["Api"]:
    from kubernetes.client.rest import RESTClientObject

    configuration, default = kubeconfig.load(flags.kubeconfig, flags.context)
    configuration.connection_pool_maxsize = PARALLEL_REQUESTS
    urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)  # the kubeconfig asked for it
    with RESTClientObject(configuration).pool_manager as pool:
        yield Api(configuration, pool, namespace or flags.namespace or default, flags.request_timeout)


class Api:
    def __init__(self, configuration: Any, pool: urllib3.PoolManager, namespace: str, timeout: float) -> None:
        self.server, self.namespace = str(configuration.host).rstrip("/"), namespace
        self._configuration, self._pool, self._timeout = configuration, pool, timeout
        self._kinds: dict[str, dict[str, Kind]] = {}

    def within(self, namespace: str) -> "Api":
        return Api(self._configuration, self._pool, namespace, self._timeout)

    def call(
        self, method: str, path: str, body: Object | None = None, content_type: str = "", **query: str
    ) -> Object:
        target = f"{path}?{urlencode(query)}" if query else path
        try:
            answer: Object = decode(self.send(method, target, body, content_type))
        except ValueError:
            raise Refused(0, f"{self.server} does not answer as a Kubernetes API server") from None
        return answer

    def send(self, method: str, target: str, body: Object | None = None, content_type: str = "") -> bytes:
        headers = {"User-Agent": USER_AGENT, "Content-Type": content_type or "application/json"}
        if login := self._configuration.auth_settings():
            headers["Authorization"] = login["BearerToken"]["value"].strip()
        try:
            response = self._pool.request(
                method,
                self.server + target,
                body=None if body is None else json.dumps(body).encode(),
                headers=headers,
                timeout=self._timeout or None,
                retries=False,
            )
        except urllib3.exceptions.HTTPError as error:
            raise Refused(0, f"cannot reach the API server at {self.server}: {self._cause(error)}") from None
        if response.status == HTTPStatus.UNAUTHORIZED:
            raise Refused(response.status, f"{self.server} does not accept the credentials; log in again")
        if response.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise Refused.from_response(response.status, response.data)
        return response.data

    def kind(self, name: str, api_version: str = "") -> Kind | None:
        """None if the cluster does not serve it."""
        version = api_version or API_VERSIONS[name]
        if version not in self._kinds:
            resources = (self._find(api_root(version)) or {}).get("resources", [])
            self._kinds[version] = {
                item["kind"]: Kind(version, item["kind"], item["name"], item["namespaced"], True, False)
                for item in resources
                if "/" not in item["name"]
            }
        return self._kinds[version].get(name)

    def served(self, name: str, api_version: str = "") -> Kind:
        if kind := self.kind(name, api_version):
            return kind
        raise CommandError(f"the cluster has no kind {name}; install its CRD, then run `awx-operator doctor`")

    def get(self, kind: str, name: str, *, api_version: str = "", namespace: str = "") -> Object | None:
        found = self.kind(kind, api_version)
        return self._find(found.key(namespace or self.namespace, name).path) if found else None

    def select(
        self,
        kind: str,
        labels: Mapping[str, str] | None = None,
        *,
        api_version: str = "",
        namespace: str | None = None,
        fields: str = "",
    ) -> list[Object]:
        """An empty `namespace` is all of them."""
        if not (found := self.kind(kind, api_version)):
            return []
        path = found.path(self.namespace if namespace is None else namespace)
        selector = ",".join(f"{key}={value}" for key, value in (labels or {}).items())
        items, page = [], {"labelSelector": selector, "fieldSelector": fields, "limit": "500", "continue": ""}
        while True:
            answer = self.call("GET", f"{path}?{urlencode(page)}")
            items += [
                {"apiVersion": found.api_version, "kind": kind, **item} for item in answer["items"] or []
            ]
            page["continue"] = answer["metadata"].get("continue")
            if not page["continue"]:
                return items

    def log(self, pod: Object, container: str, lines: int, *, previous: bool = False) -> str:
        namespace, name = (quote(pod["metadata"][key]) for key in ("namespace", "name"))
        query = urlencode({"container": container, "tailLines": lines, "previous": str(previous).lower()})
        return self.send("GET", f"/api/v1/namespaces/{namespace}/pods/{name}/log?{query}").decode(
            errors="replace"
        )

    def read(self, references: Sequence[Mapping[str, Any]]) -> list[list[Object]]:
        return [self._read(reference) for reference in references]

    def api_groups(self) -> set[str]:
        return self._groups

    def conceal(self, secrets: Sequence[str]) -> None:
        """A command masks all of the namespace's Secrets itself."""

    def text(self, path: str) -> str:
        try:
            return self.send("GET", path).decode(errors="replace")
        except Refused:
            return ""

    def _read(self, reference: Mapping[str, Any]) -> list[Object]:
        where = {
            "api_version": reference["apiVersion"],
            "namespace": reference.get("namespace") or self.namespace,
        }
        if "name" not in reference:
            return self.select(reference["kind"], reference["labels"], **where)
        found = self.get(reference["kind"], reference["name"], **where)
        return [found] if found else []

    @cached_property
    def _groups(self) -> set[str]:
        return {"", *(group["name"] for group in self.call("GET", "/apis")["groups"])}

    def _find(self, path: str) -> Object | None:
        try:
            return self.call("GET", path)
        except Refused as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return None

    def _cause(self, error: urllib3.exceptions.HTTPError) -> str:
        if isinstance(error.__cause__, OSError) and error.__cause__.strerror:
            return error.__cause__.strerror
        if isinstance(error, urllib3.exceptions.TimeoutError):
            return f"no answer in {format_duration(self._timeout)}"
        return str(error)
