"""Faults that follow the work, so that each step of it meets one."""

import signal
import subprocess
import threading
from collections import Counter
from contextlib import contextmanager, suppress

import yaml

from awx_operator.manifests.jobs import PURPOSE_LABEL
from kube_sandbox.process import OperatorProcess
from node.lab import LAB
from support.awx import OPERATOR
from support.deployment import MANAGER, NAMESPACE

# A step that only ever repeats its first write would otherwise never get further.
_KILLS_AT_ONE_WRITE = 3


@contextmanager
def _in_background(work):
    stopping, errors = threading.Event(), []

    def guarded():
        try:
            work(stopping)
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=guarded)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()
    assert errors == []


@contextmanager
def dying_operator(node, folder):
    """In place of the operator's pod, a process with its account that gets SIGKILL as soon as the audit log
    shows a write. Gives, for each kind of write, the count of kills that followed it."""
    node.kubectl("scale", f"deployment/{MANAGER}", "--replicas=0")
    node.kubectl(
        "wait", "pod", "--selector=control-plane=controller-manager", "--for=delete", "--timeout=60s"
    )
    config = yaml.safe_load(node.kubectl("config", "view", "--raw", "--flatten"))
    config["users"][0]["user"] = {"token": node.kubectl("create", "token", MANAGER).strip()}
    (folder / "kubeconfig").write_text(yaml.safe_dump(config))
    kills = Counter()

    def fresh_writes(mark):
        writes = {
            (event.verb, event.resource, event.name)
            for event in node.audit_events(mark)
            if event.is_write and event.resource != "events" and event.subresource != "status"
        }
        return [write for write in writes if kills[write] < _KILLS_AT_ONE_WRITE]

    def work(stopping):
        while not stopping.is_set():
            mark = node.audit_mark()
            with OperatorProcess(
                OPERATOR, kubeconfig=folder / "kubeconfig", env={"WATCH_NAMESPACE": NAMESPACE}
            ) as operator:
                while not stopping.wait(0.002):
                    if (end := node.audit_mark()) != mark and fresh_writes(mark):
                        operator.send_signal(signal.SIGKILL)
                        break
                    mark = end
                else:
                    return
            # A batch's writes are milliseconds apart, so a kill may come after more than one.
            kills.update(fresh_writes(mark))

    with _in_background(work):
        yield kills
    node.kubectl("scale", f"deployment/{MANAGER}", "--replicas=1")


@contextmanager
def dying_pods(node):
    """Kills each step of each kind of Job once, with SIGKILL, as soon as it runs. Gives those that it hit."""
    seen, hit = set(), set()

    def work(stopping):
        while not stopping.wait(0.1):
            for pod in node.pods(PURPOSE_LABEL):
                statuses = [
                    *pod["status"].get("initContainerStatuses", []),
                    *pod["status"].get("containerStatuses", []),
                ]
                for status in statuses:
                    if "running" in status["state"] and status["name"] not in seen:
                        seen.add(status["name"])
                        kill = [
                            "ctr",
                            "task",
                            "kill",
                            "--signal=SIGKILL",
                            status["containerID"].partition("://")[2],
                        ]
                        with suppress(subprocess.CalledProcessError):  # It has ended meanwhile.
                            subprocess.run(
                                [LAB / "node-cluster", "enter", node.lab.state, "--", *kill],
                                check=True,
                                capture_output=True,
                            )
                            hit.add(status["name"])

    with _in_background(work):
        yield hit
