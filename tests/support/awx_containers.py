"""Running a container's real command on this machine, with the variables that a kubelet would give it."""

import os
import re
import subprocess


def run_container(container, inputs, *, programs=None, env=None, paths=None):
    """`programs` is a folder to put first on PATH; `paths` moves the container's paths to ones that
    exist here."""
    secrets = {item.name: item for item in vars(inputs).values() if hasattr(item, "name")}
    variables = {}

    def expanded(text):
        return re.sub(
            r"\$\$|\$\(([^)]*)\)",
            lambda mark: variables.get(mark[1], mark[0]) if mark[1] is not None else "$",
            text,
        )

    for item in container.get("env", []):
        if "value" in item:
            variables[item["name"]] = expanded(item["value"])
        elif source := item["valueFrom"].get("secretKeyRef"):
            variables[item["name"]] = secrets[source["name"]].text(source["key"])
    command = [expanded(word) for word in container.get("command", []) + container.get("args", [])]
    for inside, here in (paths or {}).items():
        command = [word.replace(inside, str(here)) for word in command]
    search = os.pathsep.join(map(str, filter(None, [programs, os.environ["PATH"]])))
    return subprocess.run(
        command, env=variables | {"PATH": search} | (env or {}), capture_output=True, text=True, timeout=60
    )


def write_program(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
