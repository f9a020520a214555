"""Cheaper ways to the same results, where a profile of stock tasks showed the cost."""

import hashlib
import importlib
import inspect
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import FrameType, SimpleNamespace
from typing import Any

import yaml
from ansible import constants
from ansible.executor import module_common
from ansible.plugins.action import ActionBase
from ansible.plugins.loader import module_utils_loader
from ansible.utils.collection_loader import AnsibleCollectionConfig

from ansible_operator.plugins.client import PORT_VARIABLE, TLS_PORT_VARIABLE
from ansible_operator.plugins.seams import around, replace, require

_STACK_MODULE = "ansible.module_utils._internal._stack"
_FOLDER_PREFIX = "ansible-tmp-operator-"  # Ansible removes only folders with "-tmp-" in their name


def walk_stacks_without_source() -> None:
    """Each deprecation asks who called it, and `inspect.stack` reads the source of every frame to answer."""

    def frames(frame: FrameType | None) -> Iterator[inspect.FrameInfo]:
        while frame:
            yield inspect.FrameInfo(
                frame, frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name, None, None
            )
            frame = frame.f_back

    quick = SimpleNamespace(**vars(inspect) | {"stack": lambda: frames(sys._getframe(1))})
    replace(importlib.import_module(_STACK_MODULE), "_inspect", quick)


def parse_kubeconfigs_in_c(kube_config: Any) -> None:
    if yaml.__with_libyaml__:
        quick = SimpleNamespace(**vars(yaml) | {"safe_load": lambda text: yaml.load(text, yaml.CSafeLoader)})
        replace(kube_config, "yaml", quick)


def reach_the_proxy_without_tls(pool_manager: type) -> None:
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


def share_module_payloads(folder: Path) -> None:
    """Ansible caches a built payload by its module's name, which between runs may mean another file."""

    require(module_utils_loader, "_extra_dirs")

    @around(module_common, "_find_module_utils")
    def build(original: Any, *, b_module_data: bytes, **arguments: Any) -> Any:
        sources = [module_utils_loader._extra_dirs, AnsibleCollectionConfig.collection_paths]
        name = hashlib.sha256(b_module_data + repr(sources).encode()).hexdigest()[:32]
        own, constants.DEFAULT_LOCAL_TMP = constants.DEFAULT_LOCAL_TMP, str(folder / name)
        try:
            return original(b_module_data=b_module_data, **arguments)
        finally:
            constants.DEFAULT_LOCAL_TMP = own


def make_local_folders_without_a_shell() -> None:
    """Ansible starts five programs to make and remove a task's temporary folder."""

    require(ActionBase, "_should_remove_tmp_path")

    def is_plainly_local(action: Any) -> bool:
        return action._connection.transport == "local" and not action._connection.become

    @around(ActionBase, "_make_tmp_path")
    def make(original: Any, action: Any, *args: Any, **kwargs: Any) -> Any:
        if not is_plainly_local(action):
            return original(action, *args, **kwargs)
        action._cleanup_remote_tmp = True
        action._connection._shell.tmpdir = tempfile.mkdtemp(prefix=_FOLDER_PREFIX) + "/"
        return action._connection._shell.tmpdir

    @around(ActionBase, "_remove_tmp_path")
    def remove(original: Any, action: Any, tmp_path: str | None, force: bool = False) -> None:
        path = tmp_path or action._connection._shell.tmpdir
        if path and is_plainly_local(action) and Path(path).name.startswith(_FOLDER_PREFIX):
            if force or action._should_remove_tmp_path(path):
                shutil.rmtree(path, ignore_errors=True)
                action._connection._shell.tmpdir = None
        else:
            original(action, tmp_path, force)
