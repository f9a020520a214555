"""How this collection's modules reach the cluster."""

import os

import urllib3
from kubernetes import client, config

from ansible_operator.kube.blocking import BlockingClient
from ansible_operator.kube.errors import ApiError
from ansible_operator.kube.objects import Key, Obj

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


class Cluster(BlockingClient):
    def __init__(self, parameters: Obj) -> None:
        """Each connection option may also come from a K8S_AUTH_ variable."""
        options = {name: os.environ.get(f"K8S_AUTH_{name.upper()}") for name in CONNECTION_OPTIONS}
        options |= {name: parameters[name] for name in CONNECTION_OPTIONS if parameters[name] is not None}
        settings = client.Configuration()
        if not (options["host"] and (options["api_key"] or options["password"] or options["client_cert"])):
            try:
                config.load_kube_config(options["kubeconfig"], options["context"], settings, False)
            except config.ConfigException as error:
                raise ApiError(0, f"cannot load the kubeconfig: {error}") from None
        for option, setting in (_SETTINGS | {"proxy": "proxy"}).items():
            setattr(settings, setting, options[option] or getattr(settings, setting))
        if options["validate_certs"] is not None:
            settings.verify_ssl = str(options["validate_certs"]).lower() not in ("0", "false", "no")
        login = {each["key"]: each["value"] for each in settings.auth_settings().values()}
        if options["api_key"]:
            login = {"authorization": f"Bearer {options['api_key']}"}
        elif options["password"]:
            login = urllib3.make_headers(basic_auth=f"{options['username']}:{options['password']}")
        pool = client.ApiClient(settings).rest_client.pool_manager
        super().__init__(settings.host, pool, lambda: login, timeout=0)  # the task has a deadline

    def locate(self, api_version: str, kind: str, namespace: str | None, name: str) -> Key:
        """`kind` may be any name for it."""
        if not (found := self.kinds(api_version).get(kind)):
            raise ApiError(0, f"the cluster has no {kind} in {api_version}")
        if found.namespaced and not namespace:
            raise ApiError(0, f"namespace is required, since each {kind} is in one")
        return found.key(namespace or "", name)
