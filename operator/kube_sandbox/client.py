"""A small synchronous Kubernetes client that speaks plain dictionaries."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import urllib3
import yaml

from ansible_operator.kube.blocking import BlockingClient
from ansible_operator.kube.objects import APPLY_PATCH, JSON, MERGE_PATCH, Kind
from kube_sandbox.errors import ApiError, SandboxError

Object = dict[str, Any]
Objects = list[Object]

JSON_PATCH = "application/json-patch+json"
WATCH_SECONDS = 300


class Client(BlockingClient):
    error = ApiError

    def __init__(
        self,
        server: str,
        token: str,
        certificate: Path,
        *,
        user_agent: str = "kube-sandbox",
        on_new_kinds: Callable[[], None] = lambda: None,
    ) -> None:
        headers = {"Authorization": f"Bearer {token}", "User-Agent": user_agent}
        pool = urllib3.PoolManager(ca_certs=str(certificate), maxsize=8)
        super().__init__(server, pool, lambda: headers, timeout=30)
        self._on_new_kinds = on_new_kinds

    def close(self) -> None:
        self._pool.clear()

    def request(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Mapping[str, str] | None = None,
        content_type: str = JSON,
    ) -> Any:
        """The answer, parsed if it is JSON. An error status raises `ApiError`."""
        response = self.send(method, f"{path}?{urlencode(query)}" if query else path, body, content_type)
        is_json = "json" in response.headers.get("Content-Type", "")
        return response.json() if is_json else response.data.decode()

    def get(self, api_version: str, kind: str, name: str, namespace: str | None = None) -> Object | None:
        return self.find(self.path(api_version, kind, name, namespace))

    def list(
        self, api_version: str, kind: str, namespace: str | None = None, *, label_selector: str = ""
    ) -> Objects:
        return self.items(self._kind(api_version, kind), namespace or "", label_selector)

    def create(self, obj: Object, namespace: str | None = None) -> Object:
        namespace = obj["metadata"].get("namespace") or namespace
        return self.call("POST", self.path(obj["apiVersion"], obj["kind"], namespace=namespace), obj)

    def apply(self, obj: Object, namespace: str | None = None, *, manager: str = "kube-sandbox") -> Object:
        """Server-side apply, with force. `namespace` is for an object that names none."""
        metadata = obj["metadata"]
        path = self.path(
            obj["apiVersion"], obj["kind"], metadata["name"], metadata.get("namespace") or namespace
        )
        return self.call("PATCH", path, obj, APPLY_PATCH, fieldManager=manager, force="true")

    def patch(
        self,
        api_version: str,
        kind: str,
        name: str,
        namespace: str | None,
        patch: Object | Objects,
        *,
        subresource: str = "",
        content_type: str = "",
    ) -> Object:
        """A dictionary is sent as a merge patch and a list as a JSON patch."""
        path = f"{self.path(api_version, kind, name, namespace)}/{subresource}".rstrip("/")
        content_type = content_type or (MERGE_PATCH if isinstance(patch, dict) else JSON_PATCH)
        return self.call("PATCH", path, patch, content_type)

    def delete(
        self, api_version: str, kind: str, name: str, namespace: str | None = None, **options: object
    ) -> bool:
        """Whether the object was there. `options` are the fields of DeleteOptions."""
        path = self.path(api_version, kind, name, namespace)
        try:
            self.request("DELETE", path, {"propagationPolicy": "Background", **options})
        except ApiError as error:
            if error.status == 404:
                return False
            raise
        return True

    def watch(self, path: str, resource_version: str, *, seconds: int = WATCH_SECONDS) -> Iterator[Object]:
        """The events of one watch request; an ERROR event raises `ApiError`."""
        query = {"watch": "true", "resourceVersion": resource_version, "timeoutSeconds": str(seconds)}
        response = self.send("GET", f"{path}?{urlencode(query)}", preload_content=False, timeout=seconds + 10)
        try:
            pending = b""
            for chunk in response.stream():
                *lines, pending = (pending + chunk).split(b"\n")
                for event in map(json.loads, lines):
                    if event["type"] == "ERROR":
                        raise ApiError(event["object"]["code"], event["object"]["message"])
                    yield event
        finally:
            response.close()

    def install_crds(self, sources: Path | Object | Iterable[Path | Object]) -> None:
        """Apply the CRDs in files, folders or objects, and wait until their kinds are served."""
        crds = [
            self.apply(obj) for obj in load_objects(sources) if obj.get("kind") == "CustomResourceDefinition"
        ]
        if not crds:
            raise SandboxError(f"There is no CustomResourceDefinition in {sources}")
        new = [crd for crd in crds if not _established(crd)]
        for crd in crds:
            self._wait_until_served(crd)
        if new:
            self._on_new_kinds()

    def path(self, api_version: str, kind: str, name: str = "", namespace: str | None = None) -> str:
        found = self._kind(api_version, kind)
        if found.namespaced and name and not namespace:
            raise SandboxError(f"{kind} {name} needs a namespace")
        return found.key(namespace or "", name).path.rstrip("/")

    def _kind(self, api_version: str, name: str) -> Kind:
        if kind := self.kinds(api_version).get(name) or self.kinds(api_version, anew=True).get(name):
            return kind
        raise ApiError(404, f"The server has no kind {name} in {api_version}")

    def _wait_until_served(self, crd: Object) -> None:
        spec, name = crd["spec"], crd["metadata"]["name"]
        version = next(version["name"] for version in spec["versions"] if version["served"])
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            try:
                if _established(self.call("GET", self.path(crd["apiVersion"], crd["kind"], name))):
                    self.list(f"{spec['group']}/{version}", spec["names"]["kind"])
                    return
            except ApiError as error:
                if error.status != 404:
                    raise
            time.sleep(0.05)
        raise SandboxError(f"The CRD {name} was not established within 30 s")


def load_objects(sources: Path | str | Object | Iterable[Path | Object]) -> Iterator[Object]:
    """The objects in YAML or JSON files, in folders of them, or given as they are."""
    if isinstance(sources, dict):
        yield from sources["items"] if sources.get("kind") == "List" else [sources]
    elif not isinstance(sources, Path | str):
        for source in sources:
            yield from load_objects(source)
    elif (path := Path(sources)).is_dir():
        yield from load_objects(sorted(p for p in path.iterdir() if p.suffix in (".yaml", ".yml", ".json")))
    else:
        try:
            documents = list(filter(None, yaml.load_all(path.read_bytes(), Loader=yaml.CSafeLoader)))
        except yaml.YAMLError as error:
            raise SandboxError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
        if not all(isinstance(document, dict) and "kind" in document for document in documents):
            raise SandboxError(f"{path} holds something other than Kubernetes objects")
        yield from load_objects(documents)


def _established(crd: Object) -> bool:
    conditions = crd.get("status", {}).get("conditions") or []
    return any(c["type"] == "Established" and c["status"] == "True" for c in conditions)
