"""The Kubernetes client, imported beforehand and with no more of it than the roles use."""

import importlib
import importlib.util
import itertools
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import yaml

from ansible_operator.plugins.client import PORT_VARIABLE, TLS_PORT_VARIABLE
from ansible_operator.plugins.seams import around, replace

_APIS, _OPTIONAL = "kubernetes.client.api", "kubernetes_validate"
_NEEDS_CORE_API = re.compile(rb"\bk8s_(exec|cp|drain|taint)\b")
_TASK_FILES, _MOST_FILES = ("*.y*ml", "tasks/**/*.y*ml", "*/tasks/**/*.y*ml", "*/*/tasks/**/*.y*ml"), 2000


def load(folders: Iterable[Path]) -> None:
    for name in ("kubernetes.dynamic", "kubernetes.config", "jsonpatch", "encodings.idna"):
        importlib.import_module(name)
    _parse_kubeconfigs_in_c(sys.modules["kubernetes.config.kube_config"])
    client = importlib.import_module("kubernetes.client")
    for name in ("ApiClient", "Configuration", "VersionApi"):  # each is imported on first use
        getattr(client, name)
    _reach_the_proxy_without_tls(sys.modules["urllib3"].PoolManager)
    with suppress(AttributeError):  # each compiles a pattern
        client.ApiClient.select_header_accept(None, ["application/json"])
        for types in ("application/json", "application/yaml", "text/yaml", "text/x-yaml"):
            sys.modules["kubernetes.client.rest"].contenttype_matches("", *types.split("/"))
    if not importlib.util.find_spec(_OPTIONAL):  # each module would search for it three times
        sys.modules[_OPTIONAL] = None  # type: ignore[assignment]
    _import_apis_one_by_one()
    # It takes 20 MiB here, or most of a second in each such task.
    if _mention(folders, _NEEDS_CORE_API):
        for name in (f"{_APIS}.core_v1_api", "kubernetes.stream"):
            importlib.import_module(name)


def _mention(folders: Iterable[Path], words: re.Pattern[bytes]) -> bool:
    files = (file for folder in folders for pattern in _TASK_FILES for file in folder.glob(pattern))
    readable = (file for file in itertools.islice(files, _MOST_FILES) if os.access(file, os.R_OK))
    return any(file.is_file() and words.search(file.read_bytes()) for file in readable)


def _import_apis_one_by_one() -> None:
    """`k8s_exec` asks for one API by the package's old name, which imports all seventy and their models."""
    apis, alias = importlib.import_module(_APIS), ModuleType(f"{_APIS}s")

    def find(name: str) -> Any:
        if name.endswith("_api"):
            with suppress(ModuleNotFoundError):
                return importlib.import_module(f"{_APIS}.{name}")
        return getattr(apis, name)

    vars(alias).update(__getattr__=find, __path__=[])
    sys.modules[alias.__name__] = vars(sys.modules["kubernetes.client"])["apis"] = alias


def _parse_kubeconfigs_in_c(kube_config: Any) -> None:
    if yaml.__with_libyaml__:
        quick = SimpleNamespace(**vars(yaml) | {"safe_load": lambda text: yaml.load(text, yaml.CSafeLoader)})
        replace(kube_config, "yaml", quick)


def _reach_the_proxy_without_tls(pool_manager: type) -> None:
    """It is there for Go clients. On loopback it protects nothing, and is a tenth of a task's cost."""

    @around(pool_manager, "connection_from_host")
    def connect(
        original: Any,
        manager: Any,
        host: str,
        port: Any = None,
        scheme: str = "http",
        pool_kwargs: Any = None,
    ) -> Any:
        secure = "https", "127.0.0.1", os.environ.get(TLS_PORT_VARIABLE)
        if (scheme, host, str(port)) == secure and type(manager) is pool_manager and not pool_kwargs:
            scheme, port = "http", int(os.environ[PORT_VARIABLE])
        return original(manager, host, port, scheme, pool_kwargs)
