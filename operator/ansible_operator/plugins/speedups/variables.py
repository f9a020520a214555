"""Copies only those of a task's variables that a template file reads. Ansible would copy them all."""

import copy
import sys
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any

from ansible.plugins.loader import lookup_loader

from ansible_operator.plugins.core_version import SINCE_2_19
from ansible_operator.plugins.seams import replace

_COPIERS = (
    "ansible.plugins.lookup.template",
    "ansible_collections.ansible.builtin.plugins.lookup.template",
    "ansible_collections.kubernetes.core.plugins.action.",
)


class _CopiedOnUse(dict[str, Any]):
    """Every way to a value leads through `__getitem__`."""

    def __init__(self, variables: Mapping[str, Any]) -> None:
        super().__init__(dict.items(variables))  # type: ignore[arg-type]
        self._borrowed = dict(dict.items(self))

    def __getitem__(self, name: str) -> Any:
        value = super().__getitem__(name)
        if self._borrowed.pop(name, self) is value:
            value = self[name] = copy.deepcopy(value)
        return value

    def __iter__(self) -> Iterator[str]:
        """Without this, `dict(self)` would read the values directly."""
        return super().__iter__()

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def copy(self) -> "_CopiedOnUse":
        return _CopiedOnUse(self)

    def items(self) -> Any:
        return dict(self).items()

    def values(self) -> Any:
        return dict(self).values()


def _deepcopy(value: Any, *memo: Any) -> Any:
    is_variables = type(value) in (dict, _CopiedOnUse) and "hostvars" in value
    return _CopiedOnUse(value) if is_variables else copy.deepcopy(value, *memo)


def copy_variables_on_use() -> None:
    """Call it once the plugins are loaded."""
    if SINCE_2_19:  # from 2.19 on, an included file accepts only a plain dict
        return
    for name in ("template", "ansible.builtin.template"):
        lookup_loader.get(name, class_only=True)
    for name, module in list(sys.modules.items()):
        if not name.startswith(_COPIERS):
            continue
        if vars(module).get("deepcopy") is copy.deepcopy:
            replace(module, "deepcopy", _deepcopy)
        if vars(module).get("copy") is copy:
            replace(module, "copy", SimpleNamespace(**vars(copy) | {"deepcopy": _deepcopy}))
