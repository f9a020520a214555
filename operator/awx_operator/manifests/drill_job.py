"""The pod of a drill. All that it works on is inside it, and it mounts nothing of the original's."""

from dataclasses import dataclass, replace

from awx_operator.core.objects import Object, present
from awx_operator.manifests.backup_files import DUMP, PROJECTS
from awx_operator.manifests.configuration import loopback_files
from awx_operator.manifests.inputs import Inputs, Secret
from awx_operator.manifests.instance import Instance
from awx_operator.manifests.jobs import script_command
from awx_operator.manifests.operation_pods import (
    BACKUPS,
    CHECKING_SCRIPTS,
    OperationPods,
    Place,
    place_variables,
)
from awx_operator.manifests.parts import (
    SCRIPTS,
    empty_volume,
    file_mount,
    mount,
    secret_volume,
    variables,
    variables_from_pod,
)
from awx_operator.manifests.settings import credential_files, hold_settings, settings_file
from awx_operator.spec.annotations import Hold
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.drill import DrillSpec
from awx_operator.spec.environment import Environment
from awx_operator.spec.upgrades import duration

DRILL = "drill"
_SHARED, _DATA, _CACHE = (
    mount("drill", "/drill"),
    mount("data", "/data"),
    mount("redis-socket", "/var/run/redis"),
)
_LOGIN = {
    "host": "/drill/sockets",
    "port": "5432",
    "database": "awx",
    "username": "awx",
    "sslmode": "disable",
}
_LOG_BYTES = 2**29


def drill_files(secret_key: bytes) -> dict[str, bytes]:
    """None of the user's settings is among them, since any could lead to the original's database."""
    plain = Instance("drill", AWXSpec(), Environment({}), hold=Hold.ALL, is_quiet=True)
    database = Secret("", {key: value.encode() for key, value in _LOGIN.items()})
    inputs = replace(Inputs.unknown(), database=database, websocket=Secret("", {"secret": b"unused"}))
    settings = (
        settings_file(plain.spec) + hold_settings(plain) + credential_files(plain, inputs)["credentials.py"]
    )
    texts = loopback_files() | {"settings.py": settings}
    return {name: text.encode() for name, text in texts.items()} | {"SECRET_KEY": secret_key}


@dataclass(frozen=True)
class DrillJob:
    parts: OperationPods
    spec: DrillSpec
    place: Place
    files: str  # the Secret with `drill_files`
    image: str
    migration: str  # the dump's last
    database_bytes: int
    is_rehearsal: bool

    def manifest(self) -> Object:
        parts, has_claim = self.parts, bool(self.spec.scratch_storage_class or self.spec.scratch_storage_size)
        server = ["database.sh", "scratch-server.sh"]
        # database.sh expects a server's address.
        env = [*place_variables(self.place), *variables(PGHOST=_LOGIN["host"], PGPORT=_LOGIN["port"])]
        room = variables(
            NEEDED_BYTES=str(self.database_bytes + _LOG_BYTES),
            SPARE_PERCENT="0" if has_claim else "15",
            IS_REHEARSAL=str(self.is_rehearsal).lower(),
        )
        steps = [
            *parts.fetching(self.place, DUMP, PROJECTS),
            parts.tool(
                "load",
                [*server, *CHECKING_SCRIPTS, "drill-load.sh"],
                env=[*env, *room],
                mounts=[BACKUPS, _DATA, _SHARED],
            ),
            self._awx(),
        ]
        beside = [
            parts.tool(
                "database",
                [*server, "drill-serve.sh", "drill-await-end.sh"],
                env=env,
                mounts=[_DATA, _SHARED],
            ),
            parts.container(
                "redis",
                parts.instance.images.redis,
                self.spec.resources,
                command=script_command("/bin/sh", ["drill-cache.sh", "drill-await-end.sh"]),
                mounts=[_CACHE, _SHARED, file_mount("files", "/files/redis.conf")],
            ),
        ]
        volumes = [
            *map(empty_volume, ["drill", "redis-socket", "awx-scratch", "rsyslog-socket"]),
            secret_volume("files", self.files),
            self._scratch_claim() if has_claim else empty_volume("data"),
        ]
        job = parts.operation_job(DRILL, self.place, steps, volumes=volumes, beside=beside)
        job["spec"]["activeDeadlineSeconds"] = max(int(duration(self.spec.timeout).total_seconds()), 2)
        return job

    def _awx(self) -> Object:
        paths = [
            "/etc/tower/settings.py",
            "/etc/tower/SECRET_KEY",
            "/etc/tower/uwsgi.ini",
            "/etc/nginx/nginx.conf",
        ]
        return self.parts.container(
            "awx",
            self.image,
            self.spec.resources,
            command=script_command(
                "bash", ["drill-start.sh", "check-image.sh", "drill-prove.sh"], [SCRIPTS["drill_proof.py"]]
            ),
            env=[
                *variables(IMAGE=self.image, MIGRATION=self.migration, UWSGI_MOUNT_PATH="/"),
                *variables(SUPERVISOR_CONFIG_PATH="/etc/supervisord_web.conf"),
                *variables_from_pod(MY_POD_IP="status.podIP"),
            ],
            mounts=[
                *(file_mount("files", path) for path in paths),
                mount("awx-scratch", "/scratch"),
                mount("rsyslog-socket", "/var/run/awx-rsyslog"),
                _CACHE,
                _SHARED,
            ],
        )

    def _scratch_claim(self) -> Object:
        size = self.spec.scratch_storage_size or f"{2 + -(-2 * self.database_bytes // 2**30)}Gi"
        claim = present(
            accessModes=["ReadWriteOnce"],
            storageClassName=self.spec.scratch_storage_class,
            resources={"requests": {"storage": size}},
        )
        return {"name": "data", "ephemeral": {"volumeClaimTemplate": {"spec": claim}}}
