"""Keeps the operator's own process small."""

import ctypes
import importlib
import importlib.util
import sys
from contextlib import suppress
from typing import Any

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8
_libc = ctypes.CDLL(None)


def start_lean() -> None:
    """Call it before importing the rest of the operator."""
    with suppress(AttributeError):  # not glibc
        # Each run has a thread, and a heap for each would never shrink.
        _libc.mallopt(_M_ARENA_MAX, 1)
        # Left alone, this rises with the first large answer, and later ones leave holes in the heap.
        _libc.mallopt(_M_MMAP_THRESHOLD, 2**18)
    for name in ("kubernetes", "kubernetes.aio"):  # each imports all its parts, and those unused take 8 MiB
        _defer_package(name)
    if "rich" not in sys.modules:  # structlog imports it if it can, for a renderer that is not used
        sys.modules["rich"] = None  # type: ignore[assignment]
        try:
            importlib.import_module("structlog")
        finally:
            del sys.modules["rich"]


def give_back() -> None:
    """Return the heap's free pages to the system."""
    with suppress(AttributeError):
        _libc.malloc_trim(0)


def _defer_package(name: str) -> None:
    """Its subpackages can be imported. Its own `__init__` runs when anything else in it is asked for."""
    if name in sys.modules or not (spec := importlib.util.find_spec(name)):
        return
    package = sys.modules[name] = importlib.util.module_from_spec(spec)
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, package)

    def load(attribute: str) -> Any:
        if importlib.util.find_spec(f"{name}.{attribute}"):
            return importlib.import_module(f"{name}.{attribute}")
        del vars(package)["__getattr__"]
        assert spec.loader
        spec.loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = load
