"""Requests from code that has no event loop: commands, modules and the sandbox."""

import json
from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import Any, ClassVar
from urllib.parse import urlencode

import urllib3

from ansible_operator.base.durations import format_duration
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.nesting import decode
from ansible_operator.kube.objects import JSON, Kind, Obj, api_root, kinds_by_name


class BlockingClient:
    error: ClassVar[type[ApiError]] = ApiError

    def __init__(
        self, server: str, pool: urllib3.PoolManager, headers: Callable[[], Mapping[str, str]], timeout: float
    ) -> None:
        """`headers` is asked before each request, since a token may expire. A `timeout` of 0 is none."""
        self.server = server.rstrip("/")
        self._pool, self._headers, self._timeout = pool, headers, timeout
        self._kinds: dict[str, dict[str, Kind]] = {}

    def send(
        self, method: str, target: str, body: object = None, content_type: str = JSON, **options: Any
    ) -> urllib3.BaseHTTPResponse:
        """Raises `error` unless the answer is a success. `options` are urllib3's."""
        try:
            response = self._pool.urlopen(
                method,
                self.server + target,
                body=None if body is None else json.dumps(body).encode(),
                headers={"Content-Type": content_type, **self._headers()},
                **{"timeout": self._timeout or None, "retries": False, **options},
            )
        except urllib3.exceptions.HTTPError as error:
            cause = self._cause(error)
            raise self.error(0, f"cannot reach the API server at {self.server}: {cause}") from None
        if response.status == HTTPStatus.UNAUTHORIZED:
            raise self.error(response.status, f"{self.server} does not accept the credentials; log in again")
        if response.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise self.error.from_response(response.status, response.data)
        return response

    def call(
        self, method: str, path: str, body: object = None, content_type: str = JSON, **query: str
    ) -> Obj:
        target = f"{path}?{urlencode(query)}" if query else path
        try:
            answer: Obj = decode(self.send(method, target, body, content_type).data)
        except ValueError:
            raise self.error(0, f"{self.server} does not answer as a Kubernetes API server") from None
        return answer

    def find(self, path: str) -> Obj | None:
        try:
            return self.call("GET", path)
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return None

    def kinds(self, api_version: str, *, anew: bool = False) -> dict[str, Kind]:
        """Those that the cluster serves, by each of their names."""
        if anew or api_version not in self._kinds:
            self._kinds[api_version] = kinds_by_name(api_version, self.find(api_root(api_version)))
        return self._kinds[api_version]

    def items(self, kind: Kind, namespace: str, labels: str = "", fields: str = "") -> list[Obj]:
        """An empty `namespace` is all of them."""
        items, page = [], {"labelSelector": labels, "fieldSelector": fields, "limit": "500", "continue": ""}
        header = {"apiVersion": kind.api_version, "kind": kind.name}
        while True:
            answer = self.call("GET", kind.path(namespace), **page)
            items += [header | item for item in answer["items"] or []]
            page["continue"] = answer["metadata"].get("continue")
            if not page["continue"]:
                return items

    def _cause(self, error: urllib3.exceptions.HTTPError) -> str:
        if isinstance(error.__cause__, OSError) and error.__cause__.strerror:
            return error.__cause__.strerror
        if isinstance(error, urllib3.exceptions.TimeoutError):
            return f"no answer in {format_duration(self._timeout)}"
        return str(error)
