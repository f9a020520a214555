"""A small synchronous Kubernetes client that speaks plain dictionaries."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import urllib3
import yaml

from kube_sandbox.errors import ApiError, SandboxError

Object = dict[str, Any]
Objects = list[Object]

MERGE_PATCH = "application/merge-patch+json"
STRATEGIC_PATCH = "application/strategic-merge-patch+json"
JSON_PATCH = "application/json-patch+json"
APPLY_PATCH = "application/apply-patch+yaml"
WATCH_SECONDS = 300


class Client:
    def __init__(
        self,
        server: str,
        token: str,
        certificate: Path,
        *,
        user_agent: str = "kube-sandbox",
        on_new_kinds: Callable[[], None] = lambda: None,
    ) -> None:
        self._server = server
        self._headers = {"Authorization": f"Bearer {token}", "User-Agent": user_agent}
        self._pool = urllib3.PoolManager(ca_certs=str(certificate), maxsize=8, retries=False, timeout=30)
        self._resources: dict[tuple[str, str], Object] = {}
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
        content_type: str = "application/json",
    ) -> Any:
        """The answer, parsed if it is JSON. An error status raises `ApiError`."""
        response = self._send(method, path, body, query, content_type)
        return (
            response.json() if "json" in response.headers.get("Content-Type", "") else response.data.decode()
        )

    def get(self, api_version: str, kind: str, name: str, namespace: str | None = None) -> Object | None:
        path = self.path(api_version, kind, name, namespace)
        try:
            return self._object("GET", path)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def list(
        self, api_version: str, kind: str, namespace: str | None = None, *, label_selector: str = ""
    ) -> Objects:
        path = self.path(api_version, kind, namespace=namespace)
        items = self.request("GET", path, query={"labelSelector": label_selector})["items"]
        return [{"apiVersion": api_version, "kind": kind, **item} for item in items]

    def create(self, obj: Object, namespace: str | None = None) -> Object:
        namespace = obj["metadata"].get("namespace") or namespace
        return self._object("POST", self.path(obj["apiVersion"], obj["kind"], namespace=namespace), obj)

    def apply(self, obj: Object, namespace: str | None = None, *, manager: str = "kube-sandbox") -> Object:
        """Server-side apply, with force. `namespace` is for an object that names none."""
        metadata = obj["metadata"]
        path = self.path(
            obj["apiVersion"], obj["kind"], metadata["name"], metadata.get("namespace") or namespace
        )
        query = {"fieldManager": manager, "force": "true"}
        return self._object("PATCH", path, obj, query=query, content_type=APPLY_PATCH)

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
        return self._object("PATCH", path, patch, content_type=content_type)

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
        response = self._send("GET", path, query=query, preload_content=False, timeout=seconds + 10)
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
        root = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
        if (api_version, kind) not in self._resources:
            for resource in self.request("GET", root)["resources"]:
                if "/" not in resource["name"]:
                    self._resources[api_version, resource["kind"]] = resource
        if (resource := self._resources.get((api_version, kind))) is None:
            raise ApiError(404, f"The server has no kind {kind} in {api_version}")
        if resource["namespaced"] and name and not namespace:
            raise SandboxError(f"{kind} {name} needs a namespace")
        scope = f"/namespaces/{namespace}" if resource["namespaced"] and namespace else ""
        return f"{root}{scope}/{resource['name']}/{name}".rstrip("/")

    def _wait_until_served(self, crd: Object) -> None:
        spec, name = crd["spec"], crd["metadata"]["name"]
        version = next(version["name"] for version in spec["versions"] if version["served"])
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            try:
                if _established(self._object("GET", self.path(crd["apiVersion"], crd["kind"], name))):
                    self.list(f"{spec['group']}/{version}", spec["names"]["kind"])
                    return
            except ApiError as error:
                if error.status != 404:
                    raise
            time.sleep(0.05)
        raise SandboxError(f"The CRD {name} was not established within 30 s")

    def _object(self, method: str, path: str, body: object = None, **options: Any) -> Object:
        answer: Object = self.request(method, path, body, **options)
        return answer

    def _send(
        self,
        method: str,
        path: str,
        body: object = None,
        query: Mapping[str, str] | None = None,
        content_type: str = "application/json",
        **options: Any,
    ) -> urllib3.BaseHTTPResponse:
        response = self._pool.urlopen(
            method,
            self._server + path + (f"?{urlencode(query)}" if query else ""),
            body=None if body is None else json.dumps(body).encode(),
            headers={**self._headers, "Content-Type": content_type},
            **options,
        )
        if response.status >= 400:
            try:
                message = response.json()["message"]
            except (ValueError, KeyError):
                message = response.data.decode(errors="replace").strip()
            raise ApiError(response.status, f"{method} {path}: {response.status} {message}")
        return response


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
