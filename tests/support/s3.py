"""A real S3 server: SeaweedFS."""

import json
import subprocess
from contextlib import contextmanager

from kube_sandbox.ports import free_port
from kube_sandbox.tools import tool
from support.waiting import eventually

KEYS = {"AWS_ACCESS_KEY_ID": "tests", "AWS_SECRET_ACCESS_KEY": "a-secret-for-the-tests"}
BUCKET = "vault"


def server_arguments(folder, address, port, *more):
    return [
        "server",
        f"-dir={folder}",
        f"-ip={address}",
        f"-ip.bind={address}",
        "-master.telemetry=false",
        "-master.volumeSizeLimitMB=1024",
        "-volume.max=20",
        "-volume.preStopSeconds=0",
        "-s3",
        f"-s3.port={port}",
        "-s3.port.iceberg=0",
        f"-s3.config={folder}/identities.json",
        *more,
    ]


def identities():
    credentials = [{"accessKey": KEYS["AWS_ACCESS_KEY_ID"], "secretKey": KEYS["AWS_SECRET_ACCESS_KEY"]}]
    return json.dumps({"identities": [{"name": "tests", "credentials": credentials, "actions": ["Admin"]}]})


class Bucket:
    """`prefix` is the start of a command line that runs where the endpoint answers."""

    def __init__(self, endpoint, prefix=()):
        self.endpoint, self._prefix = endpoint, prefix

    def rclone(self, *words):
        remote = {"TYPE": "s3", "PROVIDER": "Other", "ENDPOINT": self.endpoint, "ENV_AUTH": "true"}
        env = KEYS | {f"RCLONE_CONFIG_S3_{key}": value for key, value in remote.items()}
        options = ["--config=/dev/null", "--retries=3", "--low-level-retries=1", "--transfers=1"]
        command = [
            "env",
            "-i",
            *(f"{key}={value}" for key, value in env.items()),
            tool("rclone"),
            *options,
            *words,
        ]
        done = subprocess.run([*self._prefix, *command], capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def make(self):
        def takes_a_file():
            self.rclone("touch", f"s3:{BUCKET}/probe")
            self.rclone("deletefile", f"s3:{BUCKET}/probe")
            return True

        eventually(takes_a_file, timeout=120, interval=1)
        return self

    def files(self, path=""):
        return sorted(self.rclone("lsf", "--recursive", "--files-only", f"s3:{BUCKET}/{path}").split())


@contextmanager
def running_bucket(folder):
    (folder / "identities.json").write_text(identities())
    port = free_port()
    parts = ("master.port", "volume.port", "filer.port")
    ports = [f"-{name}={free_port()}" for name in (*parts, *(f"{part}.grpc" for part in (*parts, "s3.port")))]
    command = [tool("weed"), *server_arguments(folder, "127.0.0.1", port, *ports)]
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            yield Bucket(f"http://127.0.0.1:{port}").make()
        finally:
            server.kill()
