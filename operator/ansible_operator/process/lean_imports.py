"""Spares the operator's process the parts of libraries that it does not use."""

import importlib
import importlib.util
import sys
from typing import Any


def leave_out_the_unused() -> None:
    """Call it before importing the rest of the operator."""
    for name in ("kubernetes", "kubernetes.aio"):  # each imports all its parts, and those unused take 8 MiB
        _defer_package(name)
    if "rich" not in sys.modules:  # structlog imports it if it can, for a renderer that is not used
        sys.modules["rich"] = None  # type: ignore[assignment]
        try:
            importlib.import_module("structlog")
        finally:
            del sys.modules["rich"]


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
