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
from ansible.utils.collection_loader import AnsibleCollectionConfig

from ansible_operator.plugins import taint, trust
from ansible_operator.plugins.core_version import SINCE_2_19
from ansible_operator.plugins.misfits import refuse_misfits
from ansible_operator.plugins.order import Order
from ansible_operator.plugins.seams import around
from ansible_operator.plugins.speedups.switch import Speedups
from ansible_operator.plugins.supervision import module_hooks, worker_hooks
from ansible_operator.plugins.supervision.events import EventStream
from ansible_operator.plugins.supervision.supervisor import Supervisor

_OWN_COLLECTIONS = ["ansible_operator.kube"]
_KUBERNETES_COLLECTIONS = ["kubernetes.core", "operator_sdk.util"]


class WarmAnsible:
    def __init__(
        self, preload: list[str], playbook_folders: list[str], role_folders: Sequence[str] = ()
    ) -> None:
        loader.init_plugin_loader([])
        around(ansible.cli, "init_plugin_loader")(lambda *_: None)
        AnsibleCollectionConfig.playbook_paths = playbook_folders
        refuse_misfits(_collection_folder)
        speedups = Speedups(
            _find_collections(preload),
            map(Path, dict.fromkeys([*playbook_folders, *role_folders])),
            uses_kubernetes="kubernetes.core" in preload,
        )
        speedups.install()
        self.speedups_off = speedups.off
        if not SINCE_2_19:
            taint.install()
        module_hooks.install()
        worker_hooks.install()
        # Last, since from here on whatever Ansible displays is encoded as an event.
        self._events = EventStream()
        list(loader.callback_loader.all(class_only=True))
        self._events.install()
        self._supervisor = Supervisor(self._events)
        self._supervisor.install()
        self._variables: dict[str, Any] = {}
        around(ansible.vars.manager, "load_extra_vars")(lambda load, *a, **k: load(*a, **k) | self._variables)
        speedups.before_forking()

    def play(self, arguments: list[str], order: Order, folder: Path) -> int:
        """In a fork. What Ansible decides at import and must differ between runs is set again here."""
        os.environ.update(order.environment)
        tempfile.tempdir = None
        module_hooks.follow_kubeconfig_variable()
        ansible.utils.vars.random_int = os.urandom(4).hex()
        constants.ANSIBLE_HOME = constants.DEFAULT_LOCAL_TMP = tempfile.mkdtemp(dir=folder)
        constants.DEFAULT_ROLES_PATH = [*order.roles_paths, *constants.DEFAULT_ROLES_PATH]
        for values, templated, inside in order.variables:
            target = self._variables[inside] if inside else self._variables
            target.update(trust.as_templates(values) if templated else trust.as_text(values))
        self._events.all_results = order.all_results
        self._supervisor.begin(order)
        sys.argv = ["ansible-playbook", *arguments]
        try:
            PlaybookCLI.cli_executor(sys.argv)
        except SystemExit as stop:
            return int(stop.code or 0)
        return 0


def _find_collections(preload: list[str]) -> dict[str, Path]:
    """Each name is a collection or a Python module. Returns the folder of each collection."""
    names = [*_OWN_COLLECTIONS, *preload]
    if "kubernetes.core" in names:
        names += _KUBERNETES_COLLECTIONS
    folders = {}
    for name in dict.fromkeys(names):
        if folder := _collection_folder(name):
            folders[name] = folder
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
