"""Installs each speed-up, unless it is turned off or a name that it needs has moved."""

import importlib
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from ansible import constants

from ansible_operator.plugins.order import SPEEDUPS, SPEEDUPS_OFF
from ansible_operator.plugins.seams import all_or_none


def _module(name: str) -> Any:
    """Imported late, since it may import a name that has moved."""
    return importlib.import_module(f"{__package__}.{name}")


class Speedups:
    def __init__(
        self, collections: Mapping[str, Path], folders: Iterable[Path], *, uses_kubernetes: bool
    ) -> None:
        self._collections, self._folders, self._uses_kubernetes = collections, folders, uses_kubernetes
        self._module_side: Any = None
        asked = set(os.environ.get(SPEEDUPS_OFF, "").replace(",", " ").split())
        if unknown := asked - {"all", *SPEEDUPS}:
            raise RuntimeError(f"{SPEEDUPS_OFF}: {min(unknown)} is not all, or one of {', '.join(SPEEDUPS)}")
        # By name, why each one is off.
        self.off = {name: f"{SPEEDUPS_OFF} says so" for name in SPEEDUPS if asked & {"all", name}}

    def install(self) -> None:
        store = Path(constants.DEFAULT_LOCAL_TMP)
        installers: dict[str, Callable[[], Any]] = {
            "stacks": lambda: _module("shortcuts").walk_stacks_without_source(),
            "kubernetes": lambda: self._uses_kubernetes and _module("kubernetes_client").load(self._folders),
            "plugins": lambda: _module("preloading").load_plugins(self._collections),
            "templates": lambda: _module("templates").share_compiled_templates(),
            "variables": lambda: _module("variables").copy_variables_on_use(),
            "modules": lambda: self._fork_modules(store),
            "payloads": lambda: _module("shortcuts").share_module_payloads(store),
            "folders": lambda: _module("shortcuts").make_local_folders_without_a_shell(),
            "walks": lambda: _module("walks").install(),
            "garbage": lambda: _module("shortcuts").collect_garbage_seldom(),
            "tasks": lambda: _module("light_tasks").install(),
        }
        # What one of these has loaded stays, even if it then fails.
        loaders = "plugins", "variables", "tasks"
        preloaded = self._try(lambda: _module("preloading").give_way_to_namesakes(), *loaders)
        for name in SPEEDUPS:
            self._try(installers[name], name)
        if preloaded is not None:
            preloaded.update(sys.modules)

    def _try(self, install: Callable[[], Any], *needed_for: str) -> Any:
        if not (wanted := [name for name in needed_for if name not in self.off]):
            return None
        try:
            with all_or_none():
                return install()
        except Exception as error:
            cause = " ".join(str(error).partition(";")[0].split()) or type(error).__name__
            self.off |= dict.fromkeys(wanted, cause)
            return None

    def before_forking(self) -> None:
        if self._module_side:
            self._module_side.note_what_is_loaded()

    def _fork_modules(self, store: Path) -> None:
        module_side = _module("module_side").ModuleSide(store)
        module_side.preload(self._collections, quick_stacks="stacks" not in self.off)
        _module("forking").install(module_side)
        self._module_side = module_side
