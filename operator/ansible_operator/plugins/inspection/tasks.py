"""The tasks in playbooks and roles, also those that only an `include_tasks` would load."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from ansible.playbook.handler import Handler

from ansible_operator.base.yaml_errors import problem_of

_TASK_LISTS = ("pre_tasks", "tasks", "post_tasks", "handlers", "block", "rescue", "always")
_KEYWORDS = {*Handler.fattributes, "async", "local_action", "block", "rescue", "always"}


@dataclass(frozen=True)
class Task:
    """Or a block, which has no action."""

    place: str
    keys: dict[str, yaml.Node]

    @property
    def action(self) -> str:
        return next((key for key in self.keys if key not in _KEYWORDS and not key.startswith("with_")), "")

    def texts(self, *keys: str) -> Iterator[str]:
        """Under these keys, or under all but the lists of tasks."""
        todo = [node for key, node in self.keys.items() if (key in keys if keys else key not in _TASK_LISTS)]
        seen = set()
        while todo:
            if id(node := todo.pop(0)) in seen:
                continue
            seen.add(id(node))
            if isinstance(node, yaml.ScalarNode):
                yield from [node.value] if node.tag.endswith((":str", ":int")) else []
            else:
                todo += [pair[1] for pair in node.value] if isinstance(node, yaml.MappingNode) else node.value


@dataclass
class Reading:
    tasks: list[Task] = field(default_factory=list)
    # Those that any play or role names, in which short names are looked for.
    collections: list[str] = field(default_factory=list)
    # Beside these may lie plugins.
    folders: list[Path] = field(default_factory=list)
    # By place.
    errors: dict[str, str] = field(default_factory=dict)

    def read(self, playbooks: Iterable[Path], role_folders: Iterable[Path]) -> None:
        files = list(playbooks)
        self.folders += [file.parent for file in files]
        for folder in role_folders:
            for role in sorted(tasks.parent for tasks in folder.rglob("tasks") if tasks.is_dir()):
                if "molecule" not in role.relative_to(folder).parts:
                    self.folders.append(role)
                    for part in ("tasks/**/*", "handlers/**/*", "meta/main"):
                        files += sorted(role.glob(f"{part}.y*ml"))
        unreadable = {}
        for file in dict.fromkeys(files):
            try:
                self._visit(file, yaml.compose(file.read_bytes(), yaml.SafeLoader))
            except yaml.YAMLError as error:
                mark = getattr(error, "problem_mark", None)
                unreadable[file] = (f"line {mark.line + 1}: " if mark else "") + problem_of(error)
            except (OSError, RecursionError) as error:
                unreadable[file] = str(error)
        # Some roles keep templates among their tasks.
        loaded = " ".join(text for task in self.tasks if "_tasks" in task.action for text in task.texts())
        self.errors = {
            str(file): error
            for file, error in unreadable.items()
            if file.stem == "main" or file.name in loaded
        }

    def _visit(self, file: Path, node: yaml.Node | None, is_task: bool = False) -> None:
        if isinstance(node, yaml.SequenceNode):
            for item in node.value:
                self._visit(file, item, is_task=True)
        elif isinstance(node, yaml.MappingNode):
            yaml.SafeLoader("").flatten_mapping(node)
            task = Task(
                f"{file}:{node.start_mark.line + 1}", {str(key.value): item for key, item in node.value}
            )
            self.collections += task.texts("collections")
            if is_task and not any(key.endswith(("hosts", "import_playbook")) for key in task.keys):
                self.tasks.append(task)
            for key in _TASK_LISTS:
                self._visit(file, task.keys.get(key))
