"""Loads beforehand what every run would load."""

import importlib
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins import loader
from ansible.template import Templar

from ansible_operator.plugins.seams import around, require
from ansible_operator.plugins.trust import as_templates

# Loading a plugin parses its documentation, which is most of what a run would spend before its first task.
_BUILT_IN_PLUGINS = {
    "action": "assert command copy debug fail gather_facts include_vars normal set_fact shell template "
    "validate_argument_spec",
    "cache": "memory",
    "inventory": "auto host_list ini script toml yaml",
    "lookup": "env file items template vars",
    "strategy": "linear",
}
_IMPORTED_LATE = (
    "ansible.module_utils._internal._json._profiles._module_legacy_c2m",
    "ansible.module_utils._internal._json._profiles._module_legacy_m2c",
    "ansible.playbook.handler_task_include",
    "ansible.plugins.vars",
    "encodings.cp437",
    "multiprocessing.popen_fork",
    "multiprocessing.synchronize",
)


def load_plugins(collections: Mapping[str, Path]) -> None:
    _load_built_in_plugins()
    _load_what_is_left_for_first_use()
    for name, folder in collections.items():
        for kind in ("action", "lookup"):
            for file in sorted(folder.glob(f"plugins/{kind}/[!_]*.py")):
                with suppress(Exception):  # the task that needs it will say what is wrong
                    getattr(loader, f"{kind}_loader").get(f"{name}.{file.stem}", class_only=True)


def _load_built_in_plugins() -> None:
    for kind in ("filter", "test"):
        list(getattr(loader, f"{kind}_loader").all())
    for kind in ("connection", "shell", "become"):
        list(getattr(loader, f"{kind}_loader").all(class_only=True))
    for kind, names in _BUILT_IN_PLUGINS.items():
        for name in names.split():
            for spelling in (name, f"ansible.builtin.{name}"):
                getattr(loader, f"{kind}_loader").get(spelling, class_only=True)


def give_way_to_namesakes() -> set[str]:
    """The loader would hand out a preloaded plugin in place of a playbook's or role's own of that name.

    Returns the set to which the names of the preloaded modules must be added.
    """
    require(loader.filter_loader, "_extra_dirs", "class_name", "package", "type")
    require(constants.config, "_plugins")
    preloaded: set[str] = set()

    @around(loader.PluginLoader, "add_directory")
    def unload_namesakes(original: Any, plugins: Any, *args: Any, **kwargs: Any) -> None:
        original(plugins, *args, **kwargs)
        for file in Path(plugins._extra_dirs[-1]).glob("*.py") if plugins.class_name else ():
            if (name := f"{plugins.package}.{file.stem}") in preloaded:
                preloaded.remove(name)
                del sys.modules[name]
                constants.config._plugins.get(plugins.type, {}).pop(file.stem, None)

    return preloaded


def _load_what_is_left_for_first_use() -> None:
    for name in _IMPORTED_LATE:
        with suppress(ImportError):
            importlib.import_module(name)
    Templar(None, variables={"a": {}}).template(as_templates("{% if a %}{% endif %}{{ a.b | default('c') }}"))
