"""A real one-node Kubernetes from ../shared/lab, with the operator's image and the stand-ins loaded.

python -m node.lab COMMAND...   runs COMMAND in the network of a new node, and takes the node down
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from kube_sandbox.tools import bundle_folder, tool
from support.deployment import IMAGE
from support.paths import ROOT, SHARED

LAB = SHARED / "lab"
STANDINS = ROOT / "tests/standins"
BASE_IMAGE = "localhost/lab/python:1"

# A stand-in's target, and the name by which the operator asks for the real image.
STANDIN_NAMES = {
    "shell": "quay.io/centos/centos:stream9",
    "redis": "docker.io/library/redis:7",
    "postgres": "quay.io/sclorg/postgresql-15-c9s:latest",
    "ee": "quay.io/ansible/awx-ee:24.6.1",
    "awx": "quay.io/ansible/awx:24.6.1",
}
# Those that are made of a conda-forge build, with its program.
PACKAGED = {
    "rclone": ("docker.io/rclone/rclone:1.73.3", "rclone"),
    "seaweedfs": ("localhost/seaweedfs:1", "weed"),
    "postgres-13": ("docker.io/library/postgres:13", "postgres"),
}

API_SERVER = "keep kube-apiserver "
AUDITED_API_SERVER = f"""\
cat >audit.yaml <<END
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {{level: None, userGroups: ["system:masters", "system:serviceaccounts:kube-system"]}}
- {{level: Metadata}}
END
{API_SERVER}--audit-policy-file audit.yaml --audit-log-path log/audit.log """


def run(*command, timeout=900):
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=timeout, check=False
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout


@contextmanager
def step(what):
    start = time.monotonic()
    yield
    print(f"lab: {what} ({time.monotonic() - start:.0f} s)", file=sys.stderr, flush=True)


class Lab:
    def __init__(self, state):
        self.state = Path(state)
        # The API server has another port in the node's own network, where `python -m node.lab` runs commands.
        inner = self.state / "node/kubeconfig"
        self.kubeconfig = inner if os.environ.get("KUBECONFIG") == str(inner) else self.state / "kubeconfig"
        self.audit_log = self.state / "node/log/audit.log"

    def in_network(self, *command):
        """The command line that runs `command` where pods, Services and node ports answer."""
        return [LAB / "node-cluster", "exec", self.state, "--", *command]

    def inside(self, *command):
        """Its output, as the node's own root."""
        return run(LAB / "node-cluster", "enter", self.state, "--", *command)

    def add_image(self, name, context, *options):
        """Build the Dockerfile in `context` and load it as `name`."""
        with step(f"built and loaded {name}"), tempfile.TemporaryDirectory() as folder:
            base = f"--build-arg=BASE_IMAGE={BASE_IMAGE}"
            run(LAB / "base-image", "bud", "--layers", base, *options, "--tag", name, context)
            run(LAB / "base-image", "save", name, f"{folder}/image.tar")
            load = [LAB / "node-cluster", "load", self.state, f"{folder}/image.tar"]
            try:
                run(*load)
            except RuntimeError as error:
                # When a name is reused, containerd may collect the old image's layers in mid-import.
                if "parent snapshot" not in str(error):
                    raise
                run(*load)

    def add_awx_standin(self, version):
        """One more version. Those before 24.6.1 have one migration less."""
        name = f"quay.io/ansible/awx:{version}"
        self.add_image(name, STANDINS, "--target=awx", f"--build-arg=AWX_VERSION={version}")

    def add_packaged(self, target):
        name, program = PACKAGED[target]
        return self._add_around(tool(program).parents[1], name, target)

    def add_postgres(self, major):
        """14, 16 or 18 behind sclorg's start script. sclorg builds no 14, so that one has a local name."""
        name = "localhost/postgresql-14:1" if major == 14 else f"quay.io/sclorg/postgresql-{major}-c9s:latest"
        return self._add_around(bundle_folder(f"postgresql-{major}"), name, "sclorg")

    def _add_around(self, prefix, name, target):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(STANDINS / "packaged", folder, dirs_exist_ok=True)
            shutil.copytree(prefix, f"{folder}/prefix", symlinks=True)
            self.add_image(name, folder, f"--target={target}", f"--build-arg=PREFIX={prefix}")
        return name

    def add_usual_images(self):
        for target, name in STANDIN_NAMES.items():
            self.add_image(name, STANDINS, f"--target={target}")
        self.add_image(IMAGE, ROOT)


def audited_copy(folder):
    """The lab's API server keeps no audit log, so the node is started from a copy that asks for one."""
    for name in ("node-cluster", "node-init", "node-relay"):
        shutil.copy(LAB / name, folder)
    init = folder / "node-init"
    text = init.read_text()
    assert text.count(API_SERVER) == 1, "the lab no longer starts its API server as expected"
    init.write_text(text.replace(API_SERVER, AUDITED_API_SERVER))
    return folder / "node-cluster"


@contextmanager
def running_lab():
    """A new node; or, inside `python -m node.lab`, that one."""
    if state := os.environ.get("NODE_CLUSTER"):
        yield Lab(state)
        return
    with step("installed the tools and the base image"):
        run(LAB / "node-cluster", "install")
        run(LAB / "base-image", "python")
    folder = Path(tempfile.mkdtemp(prefix="lab-"))
    lab = Lab(folder / "state")
    try:
        with step("started the node"):
            run(audited_copy(folder), "up", lab.state)
        lab.add_usual_images()
        yield lab
    finally:
        if lab.state.exists():
            with step("took the node down"):
                run(LAB / "node-cluster", "down", lab.state)
        shutil.rmtree(folder)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with running_lab() as started:
        sys.exit(subprocess.call(started.in_network(*sys.argv[1:])))
