"""Keeps a sandbox for as long as FOLDER/kubeconfig exists.

Its node runs no containers, so the operator's Deployment is played by a local process, with that
Deployment's arguments and service account.
"""

import fcntl
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from kube_sandbox import Sandbox
from kube_sandbox.process import OperatorProcess
from kube_sandbox.tools import tool

NAMESPACE = "awx-testing"


def start_operator(sandbox, deployment):
    pod = deployment["spec"]["template"]["spec"]
    # OperatorProcess picks free loopback ports in place of the pod's.
    arguments = [word for word in pod["containers"][0]["args"] if "-bind-address=" not in word]
    program = Path(sys.executable).with_name("awx-operator")
    return OperatorProcess(
        [program, "run", *arguments, f"--leader-election-namespace={NAMESPACE}"],
        kubeconfig=sandbox.kubeconfig_for(NAMESPACE, pod["serviceAccountName"]),
        env={"WATCH_NAMESPACE": NAMESPACE},
    )


def main(folder):
    kubeconfig, kubectl = folder / "kubeconfig", folder / "kubectl"
    with ExitStack() as stack:
        fcntl.flock(stack.enter_context((folder / "running").open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        sandbox = stack.enter_context(Sandbox())
        for link, target in ((kubectl, tool("kubectl")), (kubeconfig, sandbox.kubeconfig)):
            link.unlink(missing_ok=True)
            link.symlink_to(target)
        operator = None
        while kubeconfig.exists():
            time.sleep(0.5)
            if operator:
                (folder / "operator.log").write_text(operator.tail(60))
            elif found := sandbox.client.list("apps/v1", "Deployment", NAMESPACE):
                operator = stack.enter_context(start_operator(sandbox, found[0]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
