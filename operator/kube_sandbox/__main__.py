"""Run a sandbox until Ctrl-C."""

import argparse
import signal
import sys
from contextlib import suppress
from pathlib import Path

from kube_sandbox import Sandbox, SandboxError
from kube_sandbox.answers import read_answers
from kube_sandbox.tools import tool


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m kube_sandbox", description=__doc__)
    parser.add_argument("--no-node", action="store_true", help="run only etcd and the API server")
    parser.add_argument("--crds", type=Path, action="append", help="a file or folder of CRDs to install")
    parser.add_argument("--exec-answers", type=Path, metavar="FILE", help="what commands in pods answer")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        answers = read_answers(options.exec_answers) if options.exec_answers else None
        with suppress(KeyboardInterrupt), Sandbox(node=not options.no_node) as sandbox:
            if options.crds:
                sandbox.client.install_crds(options.crds)
            if answers is not None:
                sandbox.answer_exec(answers)
            print(f"export KUBECONFIG={sandbox.kubeconfig}")
            print(f"alias kubectl={tool('kubectl')}", flush=True)
            node = "There is no node" if options.no_node else "The node is simulated and runs no containers"
            print(f"# {node}. Ctrl-C deletes the cluster.", file=sys.stderr)
            signal.pause()
    except (SandboxError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
