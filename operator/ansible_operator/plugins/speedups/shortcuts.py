"""Cheaper ways to the same results, where a profile of stock tasks showed the cost."""

import gc
import hashlib
import importlib
import inspect
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import FrameType, SimpleNamespace
from typing import Any

from ansible import constants
from ansible.executor import module_common
from ansible.plugins.action import ActionBase
from ansible.plugins.loader import module_utils_loader
from ansible.utils.collection_loader import AnsibleCollectionConfig

from ansible_operator.plugins.core_version import SINCE_2_19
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
    if SINCE_2_19:  # before, nothing asked
        replace(importlib.import_module(_STACK_MODULE), "_inspect", quick)


def collect_garbage_seldom() -> None:
    """Runs are short, and in a fork each collection copies the pages of the objects that it looks at."""
    gc.set_threshold(20_000)


def share_module_payloads(folder: Path) -> None:
    """Ansible caches a built payload by its module's name, which between runs may mean another file."""

    require(module_utils_loader, "_extra_dirs")

    @around(module_common, "_find_module_utils")
    def build(original: Any, *args: Any, **named: Any) -> Any:
        source = args[1] if args else named["b_module_data"]
        sources = [module_utils_loader._extra_dirs, AnsibleCollectionConfig.collection_paths]
        name = hashlib.sha256(source + repr(sources).encode()).hexdigest()[:32]
        own, constants.DEFAULT_LOCAL_TMP = constants.DEFAULT_LOCAL_TMP, str(folder / name)
        try:
            return original(*args, **named)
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
