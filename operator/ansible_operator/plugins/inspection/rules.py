"""What a task would do differently here than under the Go runtime."""

import importlib.util
import re
from collections.abc import Iterator, Sequence

from ansible.errors import AnsibleError
from ansible.plugins.loader import action_loader, filter_loader, module_loader
from jinja2 import Environment, TemplateSyntaxError, nodes

from ansible_operator.plugins.core_version import SINCE_2_19
from ansible_operator.plugins.inspection.tasks import Task

ERROR, NOTE = "error", "note"
_CONDITIONS = ("when", "changed_when", "failed_when", "until")
_NEVER_BOOLEAN = {
    *("count", "difference", "float", "int", "intersect", "join", "length", "list", "lower", "map"),
    *("regex_findall", "regex_search", "reject", "rejectattr", "select", "selectattr", "string", "trim"),
}
_WORDS = {
    r"(localhost|127\.0\.0\.1):8888": "The proxy at this address needs the run's token: use its kubeconfig",
    r"KUBERNETES_SERVICE_|K8S_AUTH_(?!KUBECONFIG)": "A run lacks this variable without ambientCredentials",
}
_jinja = Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])


def remarks_on(task: Task, collections: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each with its weight."""
    if task.action and not _exists(task.action, collections):
        yield ERROR, f"No installed collection has the module {task.action}"
    if "rescue" in task.keys:
        yield NOTE, "A failure that this block rescues does not fail the run"
    if task.action.endswith("requeue_after"):
        yield NOTE, "The tasks after this one are run too, and their failures count"
    if "async" in task.keys and list(task.texts("poll")) == ["0"]:
        yield NOTE, "What this task leaves running is killed when the run ends"
    conditions = list(task.texts(*_CONDITIONS))
    for condition in conditions:
        yield from _on_condition(condition)
    for text in task.texts():
        yield from ((NOTE, remark) for words, remark in _WORDS.items() if re.search(words, text))
        tree = _parsed(f"{{{{ {text} }}}}" if text in conditions else text)
        for name in {node.name for node in tree.find_all(nodes.Filter)} if tree else ():
            yield from _on_filter(name)


def _exists(action: str, collections: Sequence[str]) -> bool:
    try:
        names = [*collections, "ansible.legacy"]
        return any(
            loader.has_plugin(action, collection_list=names) for loader in (module_loader, action_loader)
        )
    except AnsibleError:
        return False


def _on_condition(condition: str) -> Iterator[tuple[str, str]]:
    shown = " ".join(condition.split())
    if "{{" in condition:
        yield NOTE, f"The condition `{shown}` is refused if its template reads a resource's text"
        return
    tree = _parsed(f"{{{{ {condition} }}}}") if SINCE_2_19 else None
    if tree and any(map(_is_never_boolean, next(tree.find_all(nodes.Output)).nodes)):
        yield ERROR, f"The condition `{shown}` gives no boolean, which fails from ansible-core 2.19 on"


def _is_never_boolean(node: nodes.Node) -> bool:
    if isinstance(node, nodes.And | nodes.Or):
        return _is_never_boolean(node.left) or _is_never_boolean(node.right)
    if isinstance(node, nodes.Filter):
        name = node.name.removeprefix("ansible.builtin.")
        has_fallback = name in ("default", "d") and node.args
        return _is_never_boolean(node.args[0]) if has_fallback else name in _NEVER_BOOLEAN
    if isinstance(node, nodes.Const):
        return not isinstance(node.value, bool)
    return isinstance(node, nodes.Concat | nodes.Add | nodes.List | nodes.Dict)


def _on_filter(name: str) -> Iterator[tuple[str, str]]:
    try:
        is_found = name in _jinja.filters or filter_loader.get(name)
    except (AnsibleError, KeyError):
        is_found = False
    if not is_found:
        yield ERROR, f"No installed collection has the filter {name}"
    elif name.endswith("json_query") and not importlib.util.find_spec("jmespath"):
        yield ERROR, f"The filter {name} needs the Python package jmespath"


def _parsed(text: str) -> nodes.Template | None:
    try:
        return _jinja.parse(text) if "{" in text else None
    except TemplateSyntaxError:  # Ansible's backslashes, or text that is never a template
        return None
