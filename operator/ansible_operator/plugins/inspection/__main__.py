"""Standard input says what to read. The last line of output lists the remarks, as JSON."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ansible.plugins.loader import add_all_plugin_dirs

from ansible_operator.plugins.core_version import SINCE_2_19
from ansible_operator.plugins.inspection.rules import ERROR, NOTE, remarks_on
from ansible_operator.plugins.inspection.tasks import Reading
from ansible_operator.plugins.warm_ansible import WarmAnsible

_NEWER = (
    "The Go runtime has ansible-core 2.18. On this newer one, a condition must give a boolean and a "
    "template's result keeps its type, which not every task shows before it runs"
)


def remarks(wanted: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Each with its place and its weight."""
    playbooks = list(map(Path, wanted["playbooks"]))
    if SINCE_2_19:
        yield "", NOTE, _NEWER
    try:
        ansible = WarmAnsible(wanted["preload"], [str(file.parent) for file in playbooks])
        for name, cause in ansible.speedups_off.items():
            yield "", NOTE, f"The speed-up {name} is off: {cause}"
    except RuntimeError as error:
        yield "", ERROR, f"The operator would not start: {error}"
    reading = Reading()
    reading.read(playbooks, map(Path, wanted["role_folders"]))
    yield from ((place, ERROR, error) for place, error in reading.errors.items())
    for folder in reading.folders:
        add_all_plugin_dirs(str(folder))
    collections = list(dict.fromkeys([*wanted["collections"], *reading.collections]))
    for task in reading.tasks:
        yield from ((task.place, *remark) for remark in remarks_on(task, collections))


if __name__ == "__main__":
    found = list(remarks(json.load(sys.stdin)))
    sys.stdout.flush()
    os.write(1, f"\n{json.dumps(found)}\n".encode())
