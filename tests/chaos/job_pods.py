"""The node's runtime: it runs the real scripts of the Jobs that need no AWX, on this machine."""

import subprocess
import tempfile
import threading
import traceback
from pathlib import Path, PurePath

import urllib3

from awx_operator.manifests.database_check import CHECK
from awx_operator.manifests.inputs import Secret
from awx_operator.manifests.jobs import PURPOSE_LABEL, SETTLING
from awx_operator.manifests.operation_jobs import OFFER_CONTAINER
from awx_operator.workflow.operation import secret_values
from kube_sandbox.answers import Reply
from kube_sandbox.errors import ApiError
from kube_sandbox.pod_status import Exited, Running, Waiting
from kube_sandbox.tools import tool
from support.awx_containers import Pod

_SCRIPTED = ("backup", "remove", "check", "probe", "load", CHECK, *SETTLING)
# The first needs AWX's image. The second only sleeps while the operator fetches the files.
_LEFT_OUT = ("partitions", OFFER_CONTAINER)
# The scripts are quick on so little data, and a fault should have a chance to meet them.
_SECONDS_TO_START = 0.3


class JobPods:
    def __init__(self, sandbox, tenants):
        self.client, self.node, self.tenants = sandbox.client, sandbox.node, tenants
        self.errors = []  # of the harness itself
        self._works = {}

    def fate(self, pod):
        metadata = pod["metadata"]
        if metadata.get("labels", {}).get(PURPOSE_LABEL) not in (*_SCRIPTED, "migration"):
            return None
        if metadata["uid"] not in self._works:
            self._works[metadata["uid"]] = Work(self, pod)
        return self._works[metadata["uid"]].fate

    def stop(self, pod):
        if work := self._works.pop(pod["metadata"]["uid"], None):
            work.stop()
        return True

    def answer(self, name, command):
        """To the two commands of a restore. One fetches a file that its check has left in the pod."""
        if command[0] == "df":
            return Reply(stdout="simulated 8388608 0 8388608 0% /var/lib/pgsql/data\n")
        work = self._named(name)
        file = work.offered.get(PurePath(command[-1]).name) if work and command[0] == "cat" else None
        return Reply(stderr="no such file", exit_code=1) if file is None else Reply(stdout=file)

    def log(self, name):
        return work.log if (work := self._named(name)) else ""

    def close(self):
        for work in list(self._works.values()):
            work.stop()

    def _named(self, name):
        return next((work for work in list(self._works.values()) if work.name == name), None)


class Containers(Pod):
    stopped = False

    def _run(self, container, paths):
        if self.stopped:
            return subprocess.CompletedProcess(container["name"], 137, "", "")
        # The API server leaves out an empty value.
        env = [item if "valueFrom" in item else {"value": ""} | item for item in container.get("env", [])]
        return super()._run(container | {"env": env}, paths)


class Work:
    """One pod of a Job, in a thread of its own."""

    log = ""

    def __init__(self, runtime, pod):
        self._runtime, self._pod = runtime, pod
        self.name, self._namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
        self._tenant = runtime.tenants[self._namespace]
        self._first = next((item["name"] for item in pod["spec"].get("initContainers", [])), None)
        self.fate, self.offered, self._containers = Waiting("ContainerCreating", "", self._first), {}, None
        self._stopped, self._at_work = threading.Event(), threading.Lock()
        threading.Thread(target=self._live, name=self.name, daemon=True).start()

    def stop(self):
        self._stopped.set()
        while not self._at_work.acquire(timeout=0.02):
            if containers := self._containers:
                containers.stopped = True
                if containers.process and containers.process.returncode is None:
                    containers.kill()
        self._at_work.release()

    def kill(self):
        """Whether its container was running."""
        self.stop()
        if was_running := isinstance(self.fate, Running):
            self._become(Exited(137, "Error"))
        return was_running

    def _live(self):
        secrets = None
        while secrets is None:  # as a kubelet waits for a Secret that is absent
            if self._stopped.wait(_SECONDS_TO_START):
                return
            secrets = self._secrets()
        self._become(self._at_start)
        with self._at_work:
            if self._stopped.is_set():
                return
            try:
                fate = self._work(secrets)
            except Exception:
                self._runtime.errors.append(traceback.format_exc())
                return
            if self._stopped.is_set():
                return
            self.fate = fate
        self._runtime.node.look_again(self._namespace, self.name)

    @property
    def _at_start(self):
        return Running(False, self._first)

    def _become(self, fate):
        self.fate = fate
        self._runtime.node.look_again(self._namespace, self.name)

    def _secrets(self):
        names = {item["secret"]["secretName"] for item in self._pod["spec"]["volumes"] if "secret" in item}
        found = {}
        try:
            for name in names | set(
                filter(None, [self._connection_name, self._source_of("AWS_ACCESS_KEY_ID")])
            ):
                if not (live := self._runtime.client.get("v1", "Secret", name, self._namespace)):
                    return None
                found[name] = Secret(name, secret_values(live))
        except (ApiError, urllib3.exceptions.HTTPError, OSError):
            return None
        return found

    @property
    def _is_migration(self):
        return self._pod["metadata"]["labels"][PURPOSE_LABEL] == "migration"

    @property
    def _connection_name(self):
        if self._is_migration:
            return f"{self._pod['metadata']['labels']['app.kubernetes.io/part-of']}-postgres-configuration"
        return self._source_of("PGHOST")

    def _source_of(self, variable):
        containers = [*self._pod["spec"].get("initContainers", []), *self._pod["spec"]["containers"]]
        variables = (item for container in containers for item in container.get("env", []))
        sources = (item["valueFrom"] for item in variables if item["name"] == variable)
        return next((source["secretKeyRef"]["name"] for source in sources), None)

    def _work(self, secrets):
        databases, connection = self._tenant.databases, secrets.get(self._connection_name)
        if self._is_migration:
            (key,) = (item.data["secret_key"] for item in secrets.values() if "secret_key" in item.data)
            databases.migrate(connection, key)
            return Exited()
        with tempfile.TemporaryDirectory() as files:
            return self._run(
                self._pod,
                secrets,
                volumes=self._volumes(secrets, Path(files)),
                env=databases.variables(connection) if connection else {},
                programs=tool("rclone").parent if self._source_of("AWS_ACCESS_KEY_ID") else None,
            )

    def _run(self, pod, secrets, **surroundings):
        job = {"spec": {"template": pod}}
        self._containers = containers = Containers(job, secrets.values(), without=_LEFT_OUT, **surroundings)
        done = containers.run()
        if code := done.returncode:
            words = containers.said or done.stderr[-1000:]
            return Exited(code if code > 0 else 128 - code, "Error", words, done.args)
        self.offered = containers.offered
        return Running(ready=True) if self.offered else Exited(message=containers.said)

    def _volumes(self, secrets, files):
        volumes = {}
        for volume in self._pod["spec"]["volumes"]:
            if claim := volume.get("persistentVolumeClaim"):
                volumes["/backups"] = self._tenant.claims / claim["claimName"]
                # As a whole disk, by which a copied namespace knows that the volume is its own.
                volumes["/proc/self"] = files / ".self"
                volumes["/proc/self"].mkdir()
                mount = f"1 1 8:16 / {volumes['/backups']} rw - ext4 /dev/simulated rw\n"
                (volumes["/proc/self"] / "mountinfo").write_text(mount)
            elif volume["name"] in ("files", "operator-key"):  # no pod has both
                volumes[f"/{volume['name']}"] = files
                for name, content in secrets[volume["secret"]["secretName"]].data.items():
                    (files / name).write_bytes(content)
        return volumes
