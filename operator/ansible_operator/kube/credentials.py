"""Which cluster, and as whom."""

import ipaddress
import os
import urllib.request
from contextlib import suppress
from pathlib import Path

import yaml
from kubernetes.aio import config
from kubernetes.aio.client import Configuration
from yarl import URL

from ansible_operator.base.errors import FatalError
from ansible_operator.base.yaml_errors import problem_of

POD_NAMESPACE_FILE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


async def load_configuration(kubeconfig: str | None, scratch: Path) -> Configuration:
    """From the flag, else $KUBECONFIG, else the pod's account, else ~/.kube/config."""
    configuration = Configuration()
    files = kubeconfig or os.environ.get("KUBECONFIG")
    in_pod = not files and "KUBERNETES_SERVICE_HOST" in os.environ
    files = files or "~/.kube/config"
    if not in_pod and not _any_exists(files):
        raise FatalError(f"no cluster to connect to: {files} does not exist; set KUBECONFIG, or run in a pod")
    try:
        if in_pod:
            config.load_incluster_config(client_configuration=configuration)
        else:
            await config.load_kube_config(
                files, client_configuration=configuration, persist_config=False, temp_file_path=str(scratch)
            )
    except Exception as error:  # the loader lets every kind of error through
        source = "the pod's service account" if in_pod else f"the kubeconfig {files}"
        # A YAML error quotes the file, tokens and all.
        cause = problem_of(error) if isinstance(error, yaml.YAMLError) else " ".join(str(error).split())
        raise FatalError(f"cannot use {source}: {cause}") from None
    configuration.proxy = _proxy_for(URL(configuration.host), configuration.proxy)
    configuration.client_session_kwargs = {"trust_env": False}
    configuration.connection_pool_maxsize = 0  # each watch holds a connection, so a limit would starve calls
    configuration.disable_strict_ssl_verification = True  # as Go's client, for older cluster certificates
    return configuration


def _any_exists(files: str) -> bool:
    return any(Path(file).expanduser().is_file() for file in files.split(os.pathsep))


def _proxy_for(server: URL, configured: str | None) -> str | None:
    """As Go chooses: never for loopback, and NO_PROXY may hold address ranges."""
    proxies = urllib.request.getproxies()
    if configured and configured not in proxies.values():
        return configured
    host = server.host or ""
    if host == "localhost" or urllib.request.proxy_bypass(host):
        return None
    for entry in ["127.0.0.0/8", "::1", *proxies.get("no", "").split(",")]:
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip(), strict=False):
                return None
    return proxies.get(server.scheme)
