"""A second copy of Ansible's Python modules, imported as a task's module would import them.

The controller's copies know that they are the controller's, so a forked module cannot use those.
"""

import importlib
import inspect
import itertools
import json
import pkgutil
import runpy
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from ansible_operator.plugins.core_version import SINCE_2_19
from ansible_operator.plugins.seams import around
from ansible_operator.plugins.speedups import payloads, shortcuts

_LOADER = "ansible.module_utils._internal._ansiballz._loader"
_BASIC = "ansible.module_utils.basic"
# It imports all of the Kubernetes client's models, which would double the size of every fork.
_TOO_HEAVY = "ansible_collections.kubernetes.core.plugins.module_utils.copy"
_PACKAGES = ("ansible", "ansible_collections")


class PayloadDiffers(BaseException):
    """The task brings its own version of a file that is preloaded or installed."""


class ModuleSide:
    def __init__(self, store: Path) -> None:
        """`store` is a folder in which payloads may be kept between runs."""
        self._store = store
        self._modules: dict[str, ModuleType] = {}
        self._packages: set[str] = set()
        self._checksums: dict[str, int] = {}
        self._set_aside: Any = None
        self._controller_names: list[str] = []
        self._last_loaded = ""

    def preload(self, collections: Mapping[str, Path], *, quick_stacks: bool) -> None:
        """Import Ansible's module_utils, and those of each collection, which is given with its folder."""
        with self._as_a_module():
            loader = importlib.import_module(_LOADER if SINCE_2_19 else _BASIC)
            if quick_stacks:
                shortcuts.walk_stacks_without_source()
            if SINCE_2_19:
                _import_all("ansible.module_utils._internal._json._profiles", only="_module_")
            else:  # a role's own module is put into this package
                importlib.import_module("ansible.modules")
            for name, folder in collections.items():
                _declare_package(f"ansible_collections.{name}", folder)
                with suppress(ImportError):
                    importlib.import_module(f"ansible_collections.{name}.plugins.modules")
                if (folder / "plugins/module_utils").is_dir():
                    _import_folder(
                        f"ansible_collections.{name}.plugins.module_utils", folder / "plugins/module_utils"
                    )
            # A namespace package would search for its folders again at each use.
            for name, module in list(sys.modules.items()):
                if name.startswith("ansible_collections.") and hasattr(module, "__path__"):
                    module.__path__ = list(module.__path__)
        # The bundled `distro` puts a plain module in the place of its package.
        self._packages = {name for name, module in self._modules.items() if hasattr(module, "__path__")}
        for module in self._modules.values():
            if file := getattr(module, "__file__", None):
                self._checksums[file] = zlib.crc32(Path(file).read_bytes())

        self._loader = loader
        if not SINCE_2_19:
            return
        self._loader_takes = inspect.signature(loader.run_module).parameters.keys()

        @around(loader, "run_module")
        def check_then_run(original: Any, *, modlib_path: str, **arguments: Any) -> None:
            self._admit(Path(modlib_path))
            # Its two packages are loaded, and each search would read it again.
            sys.path[:] = [entry for entry in sys.path if entry != modlib_path]
            original(modlib_path=modlib_path, **arguments)

    def note_what_is_loaded(self) -> None:
        """Call it last before forking. Reading every name in `sys.modules` would copy a page for each."""
        self._controller_names = _ansible_names(sys.modules)
        self._last_loaded = next(name for name in reversed(sys.modules) if not name.startswith("ansible"))

    def take_over(self) -> None:
        """In the fork. The controller's copies are kept, since freeing them would touch all their pages."""
        later = itertools.takewhile(lambda name: name is not self._last_loaded, reversed(sys.modules))
        self._set_aside = _remove_ansible([*self._controller_names, *_ansible_names(later)])
        sys.modules.update(self._modules)

    def run(self, payload: bytes) -> None:
        """After `take_over`, and with a new `__main__`."""
        if not SINCE_2_19:
            self._run_218(payload)
        elif (arguments := payloads.unwrap(payload, self._store)) and arguments.keys() <= self._loader_takes:
            self._loader.run_module(**arguments)
        else:
            exec(compile(payload, "<stdin>", "exec", dont_inherit=True), vars(sys.modules["__main__"]))

    def _run_218(self, payload: bytes) -> None:
        if not (parts := payloads.unwrap_218(payload, self._store)):
            raise PayloadDiffers
        name, arguments, archive = parts
        self._admit(archive)
        vars(self._loader)["_ANSIBLE_ARGS"] = arguments
        facts = {"_module_fqn": name, "_modlib_path": str(archive)}
        runpy.run_module(name, init_globals=facts, run_name="__main__", alter_sys=True)
        print(json.dumps({"msg": "The module ended without a result", "failed": True}))
        sys.exit(1)

    def _admit(self, archive: Path) -> None:
        """Installed files are compiled, so they go first. That is right only where they are the same."""
        if (packages := payloads.recall(archive)) is None:
            packages = self._packages_in(archive)
            payloads.remember(archive, packages)
        for package in packages:
            module = self._modules[package]
            module.__path__ = [*module.__path__, f"{archive}/{package.replace('.', '/')}"]

    def _packages_in(self, archive: Path) -> list[str]:
        packages = set()
        for name, checksum in payloads.checksums_in(archive):
            parts = name.split("/")
            depth = max((n for n in range(1, len(parts)) if ".".join(parts[:n]) in self._packages), default=0)
            if depth:
                package = ".".join(parts[:depth])
                packages.add(package)
                if parts[-1] != "__init__.py" and self._differs(package, parts[depth:], checksum):
                    raise PayloadDiffers
        return sorted(packages)

    def _differs(self, package: str, parts: list[str], checksum: int) -> bool:
        for folder in self._modules[package].__path__:
            twin = "/".join([folder, *parts])
            if twin in self._checksums:
                return self._checksums[twin] != checksum
            if Path(folder, parts[0]).exists():
                return not Path(twin).is_file() or zlib.crc32(Path(twin).read_bytes()) != checksum
        return False

    @contextmanager
    def _as_a_module(self) -> Iterator[None]:
        hooks = list(sys.meta_path), list(sys.path_hooks)
        controller = _remove_ansible(_ansible_names(sys.modules))
        try:
            yield
        finally:
            self._modules = _remove_ansible(_ansible_names(sys.modules))
            sys.modules.update(controller)
            sys.meta_path[:], sys.path_hooks[:] = hooks


def _ansible_names(names: Iterable[str]) -> list[str]:
    return [name for name in names if name.startswith("ansible") and name.partition(".")[0] in _PACKAGES]


def _remove_ansible(names: list[str]) -> dict[str, ModuleType]:
    for hooks in (sys.meta_path, sys.path_hooks):
        hooks[:] = [hook for hook in hooks if "AnsibleCollectionFinder" not in repr(hook)]  # type: ignore[misc]
    for path, finder in list(sys.path_importer_cache.items()):
        if type(finder).__module__.startswith("ansible."):
            del sys.path_importer_cache[path]
    return {name: sys.modules.pop(name) for name in names if name in sys.modules}


def _declare_package(name: str, folder: Path | None) -> None:
    """Above the collection's own folder nothing is searched, so other collections come from the payload."""
    if name not in sys.modules:
        parent, _, child = name.rpartition(".")
        package = sys.modules[name] = ModuleType(name)
        package.__path__ = [str(folder)] if folder else []
        if parent:
            _declare_package(parent, None)
            setattr(sys.modules[parent], child, package)


def _import_all(package: str, only: str) -> None:
    for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
        if module.name.startswith(only):
            importlib.import_module(f"{package}.{module.name}")


def _import_folder(package: str, folder: Path) -> None:
    for file in sorted(folder.rglob("*.py")):
        name = ".".join([package, *file.relative_to(folder).with_suffix("").parts]).removesuffix(".__init__")
        if name != _TOO_HEAVY:
            with suppress(Exception):  # it lacks a library, and will say so to the task that needs it
                importlib.import_module(name)
