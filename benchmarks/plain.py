"""The yardstick: stock tasks under plain ansible-playbook."""

import json
import os
import resource
import subprocess
import sys
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import astuple
from pathlib import Path

import psutil

from benchmarks.meter import Cost, Meter, Result, repeat
from kube_sandbox import Sandbox, SandboxError
from kube_sandbox.keeper import Keeper

FURTHER_TASKS = 5


class PlainAnsible:
    def __init__(self, sandbox: Sandbox, environment: Mapping[str, str] | None = None) -> None:
        self._process: psutil.Process | None = None
        # One TMPDIR for all runs, since kubernetes.core keeps its discovery cache there.
        self._env = {
            "PATH": os.environ["PATH"],
            "LC_ALL": "C.UTF-8",
            "HOME": str(sandbox.directory),
            "TMPDIR": str(sandbox.directory),
            "K8S_AUTH_KUBECONFIG": str(sandbox.kubeconfig),
            "ANSIBLE_PIPELINING": "1",
            **(environment or {}),
        }

    def run(self, playbook: Path, variables: Mapping[str, object] | None = None) -> None:
        extra = json.dumps({"ansible_python_interpreter": sys.executable, **(variables or {})})
        program = Path(sys.executable).with_name("ansible-playbook")
        with closing(Keeper("plain-ansible-")) as keeper:
            (keeper.directory / "extra.json").write_text(extra)
            child = keeper.spawn(
                [
                    program,
                    "--inventory=localhost,",
                    "--connection=local",
                    "--extra-vars=@extra.json",
                    playbook,
                ],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=self._env,
                cwd=keeper.directory,
            )
            self._process = psutil.Process(child.pid)
            output = child.communicate()[0].decode()
        if child.returncode:
            raise SandboxError(f"ansible-playbook {playbook.name} failed:\n{output[-2000:]}")

    def cpu_seconds(self) -> float:
        """Of this process's children that have ended. During a measurement, only ansible-playbook does."""
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def pss(self) -> int:
        total = 0
        with suppress(psutil.Error):
            for process in (self._process, *self._process.children(recursive=True)) if self._process else ():
                with suppress(psutil.Error):
                    total += process.memory_full_info().pss
        return total


def baseline_task(sandbox: Sandbox, repetitions: int) -> Result:
    """One further `k8s` task: a longer playbook less a playbook of one task, so that start-up cancels out."""
    ansible, namespace = PlainAnsible(sandbox), sandbox.create_namespace("baseline")
    config_map = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "one", "namespace": namespace},
    }
    task = {"kubernetes.core.k8s": {"definition": config_map | {"data": {"key": "value"}}}}

    def cost_of(meter: Meter, tasks: int) -> Cost:
        playbook = sandbox.directory / "baseline.yml"
        playbook.write_text(
            json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": [task] * tasks}])
        )
        return meter.measure(ansible, lambda: ansible.run(playbook))

    def once(meter: Meter) -> Cost:
        short, long = cost_of(meter, 1), cost_of(meter, 1 + FURTHER_TASKS)
        cost = Cost(*((b - a) / FURTHER_TASKS for a, b in zip(astuple(short), astuple(long), strict=True)))
        cost.peak_megabytes = long.peak_megabytes
        return cost

    return repeat(sandbox, repetitions, once)
