"""An ansible-playbook that has done all that it can before it knows the playbook."""

import importlib
import os
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import ansible.cli
import ansible.utils.vars
import ansible.vars.manager
from ansible import constants
from ansible.cli.playbook import PlaybookCLI
from ansible.plugins import loader
from ansible.template import Templar, trust_as_template
from ansible.utils.collection_loader import AnsibleCollectionConfig

from ansible_operator.plugins.internals import forking, shortcuts, templates, worker_hooks
from ansible_operator.plugins.internals.events import EventStream
from ansible_operator.plugins.internals.module_side import ModuleSide
from ansible_operator.plugins.internals.seams import around
from ansible_operator.plugins.internals.supervisor import Supervisor
from ansible_operator.plugins.order import Order

_OWN_COLLECTIONS = ["ansible_operator.kube"]
_KUBERNETES_COLLECTIONS = ["kubernetes.core", "operator_sdk.util"]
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


class WarmAnsible:
    def __init__(
        self, preload: list[str], playbook_folders: list[str], role_folders: Sequence[str] = ()
    ) -> None:
        loader.init_plugin_loader([])
        around(ansible.cli, "init_plugin_loader")(lambda *_: None)
        AnsibleCollectionConfig.playbook_paths = playbook_folders
        shortcuts.walk_stacks_without_source(importlib.import_module(shortcuts.STACK_MODULE))
        _load_built_in_plugins()
        _load_what_is_left_for_first_use()
        collections = _load_collections(preload)
        _give_way_to_namesakes()
        templates.precompile(map(Path, dict.fromkeys([*playbook_folders, *role_folders])))
        module_side = ModuleSide(Path(constants.DEFAULT_LOCAL_TMP))
        module_side.preload(collections)
        forking.install(module_side)
        worker_hooks.install()
        shortcuts.share_module_payloads(Path(constants.DEFAULT_LOCAL_TMP))
        shortcuts.make_local_folders_without_a_shell()
        # Last, since from here on whatever Ansible displays is encoded as an event.
        self._events = EventStream()
        list(loader.callback_loader.all(class_only=True))
        self._events.install()
        self._supervisor = Supervisor(self._events)
        self._supervisor.install()
        self._variables: dict[str, Any] = {}
        around(ansible.vars.manager, "load_extra_vars")(lambda load, *a, **k: load(*a, **k) | self._variables)
        module_side.note_what_is_loaded()

    def play(self, arguments: list[str], order: Order, folder: Path) -> int:
        """In a fork. What Ansible decides at import and must differ between runs is set again here."""
        os.environ.update(order.environment)
        tempfile.tempdir = None
        forking.follow_kubeconfig_variable()
        ansible.utils.vars.random_int = os.urandom(4).hex()
        constants.ANSIBLE_HOME = constants.DEFAULT_LOCAL_TMP = tempfile.mkdtemp(dir=folder)
        constants.DEFAULT_ROLES_PATH = [*order.roles_paths, *constants.DEFAULT_ROLES_PATH]
        for values, templated, inside in order.variables:
            target = self._variables[inside] if inside else self._variables
            target.update(_trusted(values) if templated else values)
        self._events.all_results = order.all_results
        self._supervisor.begin(order)
        sys.argv = ["ansible-playbook", *arguments]
        try:
            PlaybookCLI.cli_executor(sys.argv)
        except SystemExit as stop:
            return int(stop.code or 0)
        return 0


def _trusted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _trusted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_trusted(item) for item in value]
    return trust_as_template(value) if isinstance(value, str) else value


def _load_built_in_plugins() -> None:
    for kind in ("filter", "test"):
        list(getattr(loader, f"{kind}_loader").all())
    for kind in ("connection", "shell", "become"):
        list(getattr(loader, f"{kind}_loader").all(class_only=True))
    for kind, names in _BUILT_IN_PLUGINS.items():
        for name in names.split():
            for spelling in (name, f"ansible.builtin.{name}"):
                getattr(loader, f"{kind}_loader").get(spelling, class_only=True)


def _give_way_to_namesakes() -> None:
    """The loader would hand out a preloaded plugin in place of a playbook's or role's own of that name."""
    preloaded = set(sys.modules)

    @around(loader.PluginLoader, "add_directory")
    def unload_namesakes(original: Any, plugins: Any, *args: Any, **kwargs: Any) -> None:
        original(plugins, *args, **kwargs)
        for file in Path(plugins._extra_dirs[-1]).glob("*.py") if plugins.class_name else ():
            if (name := f"{plugins.package}.{file.stem}") in preloaded:
                preloaded.remove(name)
                del sys.modules[name]
                constants.config._plugins.get(plugins.type, {}).pop(file.stem, None)


def _load_what_is_left_for_first_use() -> None:
    for name in _IMPORTED_LATE:
        with suppress(ImportError):
            importlib.import_module(name)
    Templar(variables={"a": {}}).template(trust_as_template("{% if a %}{% endif %}{{ a.b | default('c') }}"))


def _load_collections(preload: list[str]) -> dict[str, Path]:
    """Each name is a collection or a Python module. Returns the folder of each collection."""
    names = [*_OWN_COLLECTIONS, *preload]
    if "kubernetes.core" in names:
        names += _KUBERNETES_COLLECTIONS
        _load_kubernetes_client()
    folders = {}
    for name in dict.fromkeys(names):
        if folder := _collection_folder(name):
            folders[name] = folder
            for kind in ("action", "lookup"):
                for file in sorted(folder.glob(f"plugins/{kind}/[!_]*.py")):
                    with suppress(Exception):  # the task that needs it will say what is wrong
                        getattr(loader, f"{kind}_loader").get(f"{name}.{file.stem}", class_only=True)
        elif name not in _KUBERNETES_COLLECTIONS:
            try:
                importlib.import_module(name)
            except ImportError as error:
                raise RuntimeError(f"preload: {name} is not a collection or Python module: {error}") from None
    return folders


def _collection_folder(name: str) -> Path | None:
    if name.count(".") == 1:
        with suppress(ImportError, ValueError):
            return Path(importlib.import_module(f"ansible_collections.{name}").__path__[0])
    return None


def _load_kubernetes_client() -> None:
    for name in ("kubernetes.dynamic", "kubernetes.config", "jsonpatch", "encodings.idna"):
        importlib.import_module(name)
    shortcuts.parse_kubeconfigs_in_c(sys.modules["kubernetes.config.kube_config"])
    client = importlib.import_module("kubernetes.client")
    for name in ("ApiClient", "Configuration", "VersionApi"):  # each is imported on first use
        getattr(client, name)
    shortcuts.reach_the_proxy_without_tls(sys.modules["urllib3"].PoolManager)
    with suppress(AttributeError):  # each compiles a pattern
        for types in (("application", "json"), ("application", "yaml")):
            sys.modules["kubernetes.client.rest"].contenttype_matches("", *types)
