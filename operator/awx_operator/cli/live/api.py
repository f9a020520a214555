"""Synchronous requests to the API server, in one namespace. It also serves a plan as its `Cluster`."""

import argparse
import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlencode

import urllib3

from ansible_operator.base.build import VERSION
from ansible_operator.kube.blocking import BlockingClient
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.objects import Kind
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


class Api(BlockingClient):
    error = Refused

    def __init__(self, configuration: Any, pool: urllib3.PoolManager, namespace: str, timeout: float) -> None:
        def headers() -> dict[str, str]:
            logins = configuration.auth_settings().values()
            return {"User-Agent": USER_AGENT} | {login["key"]: login["value"].strip() for login in logins}

        super().__init__(configuration.host, pool, headers, timeout)
        self.namespace = namespace

    def within(self, namespace: str) -> "Api":
        other = copy.copy(self)
        other.namespace = namespace
        return other

    def kind(self, name: str, api_version: str = "") -> Kind | None:
        """None if the cluster does not serve it."""
        return self.kinds(api_version or API_VERSIONS[name]).get(name)

    def served(self, name: str, api_version: str = "") -> Kind:
        if kind := self.kind(name, api_version):
            return kind
        raise CommandError(f"the cluster has no kind {name}; install its CRD, then run `awx-operator doctor`")

    def get(self, kind: str, name: str, *, api_version: str = "", namespace: str = "") -> Object | None:
        found = self.kind(kind, api_version)
        return self.find(found.key(namespace or self.namespace, name).path) if found else None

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
        selector = ",".join(f"{key}={value}" for key, value in (labels or {}).items())
        return self.items(found, self.namespace if namespace is None else namespace, selector, fields)

    def log(self, pod: Object, container: str, lines: int, *, previous: bool = False) -> str:
        namespace, name = (quote(pod["metadata"][key]) for key in ("namespace", "name"))
        query = urlencode({"container": container, "tailLines": lines, "previous": str(previous).lower()})
        response = self.send("GET", f"/api/v1/namespaces/{namespace}/pods/{name}/log?{query}")
        return response.data.decode(errors="replace")

    def read(self, references: Sequence[Mapping[str, Any]]) -> list[list[Object]]:
        return [self._read(reference) for reference in references]

    def api_groups(self) -> set[str]:
        return self._groups

    def conceal(self, secrets: Sequence[str]) -> None:
        """A command masks all of the namespace's Secrets itself."""

    def text(self, path: str) -> str:
        try:
            return self.send("GET", path).data.decode(errors="replace")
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
