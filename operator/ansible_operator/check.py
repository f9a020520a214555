"""`ansible-operator check`: what an operator for the Go runtime would do differently here."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ansible_operator.base.durations import format_duration
from ansible_operator.base.errors import FatalError
from ansible_operator.config.settings import Settings
from ansible_operator.config.watches import SearchPaths, Watch, load_watches
from ansible_operator.runner.environment import warm_environment
from ansible_operator.runner.folder import collection_of, write_play
from ansible_operator.runner.run import one_line

_SECONDS_TO_LOAD = 120
_INSPECTION = "ansible_operator.plugins.inspection"
_TEXT = (
    "A template in a resource is not evaluated, and its spec sets no ansible_ variable. "
    "`markUnsafe: false` allows both, as the Go runtime does"
)


class Remark(NamedTuple):
    place: str
    weight: str
    text: str


def check(settings: Settings) -> int:
    """Prints each remark. The exit code is 1 if any is an error."""
    remarks = list(dict.fromkeys(_remarks(settings)))
    for place, weight, text in remarks:
        print(": ".join(filter(None, [place, weight, text])).replace(f"{settings.base}/", ""))
    errors = sum(remark.weight == "error" for remark in remarks)
    print(f"Errors: {errors}. Notes: {len(remarks) - errors}.")
    return int(errors > 0)


def _remarks(settings: Settings) -> Iterator[Remark]:
    file = str(settings.watches_file)
    search = SearchPaths(settings.base, settings.roles_paths, settings.collections_paths)
    try:
        watches, warnings = load_watches(settings.watches_file, search, settings.environ)
    except FatalError as error:
        yield Remark("", "error", str(error))
        return
    yield from (Remark("", "note", warning) for warning in warnings)
    for watch in watches:
        if "mark_unsafe" not in watch.model_fields_set:
            yield Remark(file, "note", _TEXT)
        if watch.task_timeout is None and settings.task_timeout:
            deadline = format_duration(settings.task_timeout)
            yield Remark(file, "note", f"A task is killed after {deadline}; taskTimeout sets that")
    with tempfile.TemporaryDirectory() as scratch:
        try:
            yield from _of_content(settings, watches, Path(scratch))
        except subprocess.TimeoutExpired:
            yield Remark("", "error", f"Ansible did not load the content within {_SECONDS_TO_LOAD} s")


def _of_content(settings: Settings, watches: list[Watch], scratch: Path) -> Iterator[Remark]:
    contents = [content for watch in watches for content in watch.contents]
    playbooks = list(dict.fromkeys(content.playbook for content in contents if content.playbook))
    roles = list(dict.fromkeys(Path(content.role) for content in contents if content.role))
    folders = [*settings.roles_paths, settings.base / "roles"]
    environment = warm_environment(settings) | {
        "ANSIBLE_ROLES_PATH": ":".join(map(str, [*(role.parent for role in roles), *folders])),
        "ANSIBLE_LOCAL_TEMP": str(scratch),
        "LC_ALL": "C.UTF-8",
    }

    def run(*words: str, given: str = "") -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-P", "-W", "ignore", "-m", *words]
        return subprocess.run(
            command, input=given, env=environment, capture_output=True, text=True, timeout=_SECONDS_TO_LOAD
        )

    wanted = {
        "playbooks": playbooks,
        "role_folders": list(map(str, [*roles, *folders])),
        "preload": [name for watch in watches for name in watch.preload],
        "collections": list(filter(None, map(collection_of, roles))),
    }
    done = run(_INSPECTION, given=json.dumps(wanted))
    if done.returncode:
        yield Remark("", "error", f"Ansible cannot start: {done.stderr.strip().rpartition(chr(10))[2]}")
        return
    yield from (Remark(*remark) for remark in json.loads(done.stdout.splitlines()[-1]))
    environment["ANSIBLE_STDOUT_CALLBACK"] = "default"
    for content in [*playbooks, *map(str, roles)]:
        playbook = content if content in playbooks else write_play(scratch, Path(content), False)
        done = run("ansible", "playbook", "--syntax-check", "--inventory=localhost,", playbook)
        if done.returncode:
            yield Remark(content, "error", one_line([done.stderr[max(done.stderr.find("ERROR"), 0) :]]))
