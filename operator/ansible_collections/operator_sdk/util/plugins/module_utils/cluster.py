"""The few requests that this collection's modules make."""

import json
import os
from typing import Any
from urllib.parse import quote

import urllib3
from kubernetes import client, config

Obj = dict[str, Any]

CONNECTION_OPTIONS: Obj = {
    "kubeconfig": {"type": "path"},
    "context": {},
    "host": {},
    "api_key": {"no_log": True},
    "username": {},
    "password": {"no_log": True},
    "validate_certs": {"type": "bool", "aliases": ["verify_ssl"]},
    "ca_cert": {"type": "path", "aliases": ["ssl_ca_cert"]},
    "client_cert": {"type": "path", "aliases": ["cert_file"]},
    "client_key": {"type": "path", "aliases": ["key_file"]},
    "proxy": {},
    "persist_config": {"type": "bool"},
}
_SETTINGS = {"host": "host", "ca_cert": "ssl_ca_cert", "client_cert": "cert_file", "client_key": "key_file"}


class ClusterError(Exception):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Cluster:
    def __init__(self, parameters: Obj) -> None:
        """Each connection option may also come from a K8S_AUTH_ variable."""
        options = {name: os.environ.get(f"K8S_AUTH_{name.upper()}") for name in CONNECTION_OPTIONS}
        options |= {name: parameters[name] for name in CONNECTION_OPTIONS if parameters[name] is not None}
        settings = client.Configuration()
        if not (options["host"] and (options["api_key"] or options["password"] or options["client_cert"])):
            try:
                config.load_kube_config(options["kubeconfig"], options["context"], settings, False)
            except config.ConfigException as error:
                raise ClusterError(f"cannot load the kubeconfig: {error}") from None
        for option, setting in (_SETTINGS | {"proxy": "proxy"}).items():
            setattr(settings, setting, options[option] or getattr(settings, setting))
        if options["validate_certs"] is not None:
            settings.verify_ssl = str(options["validate_certs"]).lower() not in ("0", "false", "no")
        self._headers = {each["key"]: each["value"] for each in settings.auth_settings().values()}
        if options["api_key"]:
            self._headers = {"authorization": f"Bearer {options['api_key']}"}
        elif options["password"]:
            self._headers = urllib3.make_headers(basic_auth=f"{options['username']}:{options['password']}")
        self._server, self._pool = (
            settings.host.rstrip("/"),
            client.ApiClient(settings).rest_client.pool_manager,
        )

    def request(self, method: str, path: str, body: Obj | None = None) -> Obj:
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        try:
            response = self._pool.request(
                method,
                self._server + path,
                body=None if body is None else json.dumps(body).encode(),
                headers=self._headers | {"Content-Type": content_type, "Accept": "application/json"},
            )
            answer: Obj = json.loads(response.data) if response.data.startswith(b"{") else {}
        except urllib3.exceptions.HTTPError as error:
            raise ClusterError(f"cannot reach {self._server}: {error}") from None
        if response.status >= 300:
            raise ClusterError(
                f"{answer.get('message', response.reason)} ({response.status})", response.status
            )
        return answer

    def find(self, path: str) -> Obj | None:
        try:
            return self.request("GET", path)
        except ClusterError as error:
            if error.status != 404:
                raise
            return None

    def locate(self, api_version: str, kind: str, namespace: str | None, name: str) -> tuple[str, bool]:
        """The object's path, and whether it has a status subresource. `kind` may be any name for it."""
        root = f"/{'apis' if '/' in api_version else 'api'}/{quote(api_version)}"
        resources = (self.find(root) or {}).get("resources", [])
        for resource in resources:
            names = [
                resource["kind"],
                resource["name"],
                resource["singularName"],
                *resource.get("shortNames", []),
            ]
            if kind in names and "/" not in resource["name"]:
                if resource["namespaced"] and not namespace:
                    raise ClusterError(f"namespace is required, since each {kind} is in one")
                scope = f"/namespaces/{quote(namespace or '', safe='')}" if resource["namespaced"] else ""
                has_status = any(other["name"] == f"{resource['name']}/status" for other in resources)
                return f"{root}{scope}/{resource['name']}/{quote(name, safe='')}", has_status
        raise ClusterError(f"the cluster has no {kind} in {api_version}")
