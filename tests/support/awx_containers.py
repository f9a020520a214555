"""Running a container's real command on this machine, with the variables that a kubelet would give it."""

import os
import re
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from support.postgres import BINARIES


def run_container(container, inputs, *, programs=None, env=None, paths=None):
    """`programs` is a folder to put first on PATH; `paths` moves the container's paths to ones that
    exist here."""
    secrets = [item for item in vars(inputs).values() if hasattr(item, "name")]
    command, variables = _command_and_variables(container, secrets, [programs], paths or {})
    return subprocess.run(command, env=variables | (env or {}), capture_output=True, text=True, timeout=60)


class Pod:
    """A Job's containers, one after the other. `volumes` has the folder for each mount path."""

    def __init__(self, job, secrets, *, volumes=None, programs=None, env=None, without=()):
        self._template, self._secrets, self._volumes = job["spec"]["template"], secrets, volumes or {}
        self._programs, self._env, self._without = programs, env or {}, without
        self.said, self.offered, self.process = "", {}, None

    def run(self):
        """How the last container that ran has ended. Its termination message is then in `said`."""
        pod = self._template["spec"]
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            folder.chmod(0o755)
            paths = {"/scratch": folder / "s", "/backups": folder / "b", **self._volumes}
            for path in paths.values():
                path.mkdir(exist_ok=True)
            for volume in pod["volumes"]:
                if volume["name"] in ("keys", "claim-keys", "bucket-keys"):
                    paths[f"/{volume['name']}"] = self._mounted(volume, folder)
            paths["/dev/termination-log"] = log = folder / "termination-log"
            log.touch()
            for container in [*pod.get("initContainers", []), *pod["containers"]]:
                if (
                    container["name"] not in self._without
                    and (done := self._run(container, paths)).returncode
                ):
                    break
            self.said = log.read_text()
            for inside, here in paths.items():
                self.said = self.said.replace(str(here), inside)
            self.offered = {file.name: file.read_bytes() for file in folder.glob("s/offer/*")}
        return done

    def _mounted(self, volume, folder):
        (secret,) = (item for item in self._secrets if item.name == volume["secret"]["secretName"])
        (place := folder / f"m-{volume['name']}").mkdir()
        for name, content in secret.data.items():
            (place / name).write_bytes(content)
        return place

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def _run(self, container, paths):
        mounted = {item["mountPath"] for item in container.get("volumeMounts", [])}
        paths = {
            inside: here for inside, here in paths.items() if inside in mounted or not inside.endswith("keys")
        }
        programs, notes = [self._programs, BINARIES and BINARIES.parent], self._template["metadata"]
        command, variables = _command_and_variables(container, self._secrets, programs, paths, notes)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen(command, env=variables | self._env, start_new_session=True, **pipes)
        try:
            output = self.process.communicate(timeout=90)
        finally:
            self.kill()
        return subprocess.CompletedProcess(container["name"], self.process.returncode, *output)


def _command_and_variables(container, secrets, programs, paths, metadata=None):
    by_name, variables = {item.name: item for item in secrets}, {}

    def expanded(text):
        text = re.sub(
            r"\$\$|\$\(([^)]*)\)",
            lambda mark: variables.get(mark[1], mark[0]) if mark[1] is not None else "$",
            text,
        )
        return (
            re.sub("|".join(map(re.escape, paths)), lambda path: str(paths[path[0]]), text) if paths else text
        )

    for item in container.get("env", []):
        if "value" in item:
            variables[item["name"]] = expanded(item["value"])
        elif source := item["valueFrom"].get("secretKeyRef"):
            variables[item["name"]] = by_name[source["name"]].text(source["key"])
        elif note := re.search(r"annotations\['(.*)'", item["valueFrom"]["fieldRef"]["fieldPath"]):
            variables[item["name"]] = metadata["annotations"][note[1]]
    command = [expanded(word) for word in container.get("command", []) + container.get("args", [])]
    return command, variables | {
        "PATH": os.pathsep.join(map(str, filter(None, [*programs, os.environ["PATH"]])))
    }


def write_program(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
