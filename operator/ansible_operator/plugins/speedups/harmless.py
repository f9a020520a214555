"""What a task may do outside a worker: only that which leaves no trace, and so can be done again."""

import importlib
import traceback
from collections.abc import Mapping
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

import ansible
from ansible.executor.task_executor import TaskExecutor
from ansible.playbook.task import Task
from ansible.plugins.loader import PluginLoader, filter_loader, lookup_loader, test_loader
from jinja2.runtime import Context, Macro

from ansible_operator.plugins.core_version import SINCE_2_19
from ansible_operator.plugins.seams import around

_ANSIBLE = f"{Path(ansible.__file__).parent}/"
_INTERCEPTS = "ansible._internal._templating._jinja_plugins" if SINCE_2_19 else "ansible.template"
# By type, which of Ansible's own plugins may be used.
_PLUGINS = {
    "action": ("set_fact", "debug", "assert", "validate_argument_spec"),
    "connection": ("local",),
    "shell": ("sh",),
    "lookup": ("env", "vars", "items", "dict", "list"),
}
_ROOM_FOR_CHANCE = ("random", "shuffle")  # a second throw would change the odds
# Their loops are in C, where no signal can end them.
_UNSTOPPABLE = ("password_hash", "vault", "unvault", "product", "permutations", "combinations")
_LONGEST_RANGE = 10**5
_READING = ("get", "keys", "values", "items", "index", "count")


class NeedsWorker(BaseException):
    """No handler of Ansible's is meant to see it."""


def is_computing(action: str) -> bool:
    return action.rpartition(".")[2] in _PLUGINS["action"]


class Rehearsal:
    """While it is entered, whatever is not known to be harmless raises NeedsWorker."""

    def __init__(self) -> None:
        # It stays so even if something swallows the exception.
        self.is_spoiled = False
        self._is_on = False
        self._install()

    def __enter__(self) -> None:
        self.is_spoiled, self._is_on = False, True

    def __exit__(self, *_: object) -> None:
        self._is_on = False

    def interrupt(self, frame: FrameType | None) -> None:
        """From a signal handler. A plugin that is half loaded would stay so, hence that is let finish."""
        for outer, _ in traceback.walk_stack(frame):
            if outer.f_globals.get("__name__") in ("importlib._bootstrap", "ansible.plugins.loader"):
                return
            if outer.f_code.co_qualname == "TaskExecutor.run":
                self._give_up()

    def _give_up(self) -> NoReturn:
        self.is_spoiled = True
        raise NeedsWorker

    def _install(self) -> None:
        for name in _PLUGINS["lookup"]:  # only what is preloaded gives way to namesakes
            lookup_loader.get(name, class_only=True)

        @around(Task, "post_validate")
        def pass_the_conditional(original: Any, task: Any, *args: Any, **kwargs: Any) -> Any:
            """The handler would be refused anyway, but only after the arguments had been templated."""
            if self._is_on and type(task) is Task and not is_computing(task.action):
                self._give_up()
            return original(task, *args, **kwargs)

        @around(TaskExecutor, "run")
        def leave_failures_to_a_worker(original: Any, executor: Any) -> Any:
            result = original(executor)
            if self._is_on and result.get("failed"):
                self._give_up()
            return result

        @around(PluginLoader, "get_with_context")
        def load(original: Any, loader: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
            """Before it is imported, after which it would stand in for a later role's namesake."""
            if self._is_on and loader not in (filter_loader, test_loader):
                found = loader.find_plugin_with_context(name, collection_list=kwargs.get("collection_list"))
                path = Path(found.plugin_resolved_path or "")
                if not str(path).startswith(_ANSIBLE) or path.stem not in _PLUGINS.get(loader.type, ()):
                    self._give_up()
            return original(loader, name, *args, **kwargs)

        @around(importlib.import_module(_INTERCEPTS).JinjaPluginIntercept, "__getitem__")
        def find_filter_or_test(original: Any, plugins: Any, name: str) -> Any:
            function = original(plugins, name)
            loader = plugins._plugin_loader if SINCE_2_19 else plugins._pluginloader
            if self._is_on and not _is_harmless_plugin(loader, name):
                self._give_up()
            return function

        @around(Context, "call")
        def call(original: Any, context: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
            if self._is_on and not _is_harmless_call(function, context):
                self._give_up()
            result = original(context, function, *args, **kwargs)
            if self._is_on and isinstance(result, range) and result[_LONGEST_RANGE:]:
                self._give_up()
            return result


def _is_harmless_plugin(loader: Any, name: str) -> bool:
    if name.rpartition(".")[2] in (*_ROOM_FOR_CHANCE, *_UNSTOPPABLE):
        return False
    plugin = loader.get(name)
    return plugin is None or str(plugin._original_path).startswith(_ANSIBLE)  # without one, it is Jinja's


def _is_harmless_call(function: Any, context: Any) -> bool:
    """`lookup` is among the globals, and is judged by the plugin that it loads."""
    owner = getattr(function, "__self__", None)
    if isinstance(owner, Mapping | list):
        return function.__name__ in _READING
    is_global = any(function is known for known in context.environment.globals.values())
    return is_global or isinstance(owner, str) or isinstance(function, Macro)
