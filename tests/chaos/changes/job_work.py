"""The pods of a change's Jobs. All but the migration run the real script."""

import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psycopg

from awx_operator.instance.phases import Changing
from awx_operator.manifests.instance import image_tag
from awx_operator.manifests.jobs import PURPOSE_LABEL, REENCRYPTION
from chaos.changes import plan, schema
from chaos.changes.schema import NAMES
from chaos.job_pods import Work
from kube_sandbox.pod_status import Exited, Running
from support.awx_containers import write_program

# By phase, the purposes of the Jobs whose end it waits for.
AWAITED = {
    Changing.CHECKING: ("check",),
    Changing.BACKING_UP: ("backup",),
    Changing.WORKING: ("migration", REENCRYPTION),
    Changing.ROLLING_BACK: ("load",),
}
_SECONDS_TO_END = 2


def version_of(pod):
    return image_tag(next(item["image"] for item in pod["spec"]["containers"] if "/awx:" in item["image"]))


class ChangeWork(Work):
    """While its phase has faults to come, it stands before its script, in the middle of it, or after it."""

    stands = False

    def __init__(self, runtime, pod):
        self.purpose = pod["metadata"]["labels"][PURPOSE_LABEL]
        self.job = pod["metadata"]["labels"]["job-name"]
        self._blocker = None
        super().__init__(runtime, pod)

    def tend(self):
        if self._blocker and not self._point:
            self._blocker.close()

    @property
    def is_blocked(self):
        return bool(self._blocker and not self._blocker.closed)

    @property
    def _point(self):
        pace = self._runtime.pace
        fault = pace.next_in(pace.phase)
        return fault.point if fault and self.purpose in AWAITED.get(fault.phase, ()) else None

    @property
    def _connection_name(self):
        is_awx = self.purpose not in ("backup", "remove", "check")
        return super()._connection_name or (f"{schema.NAME}-postgres-configuration" if is_awx else None)

    def _work(self, secrets):
        if self._point == plan.BEFORE:
            self._stand()
        if self._stopped.is_set():
            return self.fate
        with ExitStack() as stack:
            if self._point == plan.MIDWAY:
                self._block(stack)
            scripts = {"migration": self._migrate, REENCRYPTION: self._reencrypt}
            fate = scripts.get(self.purpose, super()._work)(secrets)
        if isinstance(fate, Exited) and (not fate.exit_code or self.purpose == "migration"):
            self._stand()
        return fate

    def _stand(self):
        self.stands = True
        while self._point and not self._stopped.wait(0.05):
            pass

    def _block(self, stack):
        """A dump, a load, a migration and a re-encryption all come to this table after some of their work."""
        with suppress(psycopg.Error):
            session = stack.enter_context(closing(self._runtime.server.connect()))
            session.execute("set lock_timeout = 1000; begin; lock table main_note")
            self._blocker = session

    def _migrate(self, secrets):
        connection, version = secrets[self._connection_name], version_of(self._pod)
        env = self._tenant.databases.variables(connection) | {"PGPASSWORD": connection.text("password")}
        try:
            with self._runtime.server.connect() as session:
                is_new = session.execute("select to_regclass('django_migrations') is null").fetchone()[0]
                applied = [] if is_new else [name for (name,) in session.execute(schema.VERSIONS)]
        except psycopg.OperationalError as error:
            return Exited(1, "Error", f"django.db.utils.OperationalError: {error}")
        if applied and version not in applied:
            self._runtime.before_change(f"the migration to {version}")
        fails = self._runtime.flaws.get(version) == plan.FAILS_TO_MIGRATE
        command = schema.migration(version, applied, self._key(secrets), fails=fails)
        container = {"name": "migration-job", "command": [word.replace("$", "$$") for word in command]}
        return self._run(self._pod | {"spec": {"containers": [container]}}, secrets, env=env)

    def _reencrypt(self, secrets):
        self._runtime.before_change("the re-encryption")
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "secret_key").write_bytes(secrets[NAMES.next_key].data["secret_key"])
            (folder / "given.py").write_text(f"{self._login(secrets)}SECRET_KEY = {self._key(secrets)!r}\n")
            write_program(folder, "awx-manage", f'exec {sys.executable} -m django "$@" --settings=given')
            surroundings = {"volumes": {"/next-key": folder}, "programs": folder, "env": {"PYTHONPATH": name}}
            return self._run(self._pod, secrets, **surroundings)

    def _key(self, secrets):
        return secrets[mounted_key(self._pod)].data["secret_key"].strip()

    def _login(self, secrets):
        """The pod's credentials.py, led to the server on this machine."""
        place = self._tenant.databases.variables(secrets[self._connection_name])
        here = {"HOST": place["PGHOST"], "PORT": place["PGPORT"], "ENGINE": "django.db.backends.postgresql"}
        here |= {"NAME": place["PGDATABASE"], "USER": place["PGUSER"]}
        return f"{secrets[NAMES.credentials].text('credentials.py')}DATABASES['default'].update({here})\n"


class GuardWork(ChangeWork):
    """Its marker files become the container's status, as by the kubelet's probes."""

    _at_start = Running(ready=False, started=False)
    _is_killed, _told = False, None

    def kill(self):
        self._is_killed = True
        return super().kill()

    def tend(self):
        if self._told != (fate := self.fate):
            self._told = fate
            self._runtime.node.look_again(self._namespace, self.name)

    def _work(self, secrets):
        (container,) = self._pod["spec"]["containers"]
        with tempfile.TemporaryDirectory() as name, (Path(name) / "log").open("w") as log:
            folder = Path(name)
            (folder / "credentials.py").write_text(self._login(secrets))
            env = {item["name"]: item.get("value", "") for item in container["env"]}
            env |= {"CREDENTIALS": folder / "credentials.py", "MARKERS": folder}
            command = [sys.executable, "-c", container["command"][-1].replace("$$", "$")]
            with subprocess.Popen(command, env=env, stdout=log, stderr=log) as process:
                while process.poll() is None and not self._stopped.wait(0.05):
                    self.log, is_holding = (folder / "log").read_text(), (folder / "holding").exists()
                    self.fate = Running(
                        ready=is_holding and (folder / "drained").exists(), started=is_holding
                    )
                if not self._is_killed:
                    process.terminate()
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(_SECONDS_TO_END)
                process.kill()
            return Exited(process.returncode, "Error", (folder / "log").read_text()[-2000:])


def mounted_key(pod):
    """The name of the Secret from which AWX gets its key."""
    sources = (volume.get("secret", {}) for volume in pod["spec"]["volumes"])
    return next(
        source["secretName"]
        for source in sources
        if any(item["path"] == "SECRET_KEY" for item in source.get("items", []))
    )
