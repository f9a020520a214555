"""The Jobs of backups and restores. Their pods go wherever the AWX's may."""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from awx_operator.core.objects import Object, present
from awx_operator.manifests.backup_files import ALL_FILES, SAVED_FILES
from awx_operator.manifests.inputs import Secret
from awx_operator.manifests.instance import LABEL
from awx_operator.manifests.jobs import PURPOSE_LABEL, SCRATCH, Jobs, job_manifest, script_command
from awx_operator.manifests.operation_security import container_security, runs_as_any_user, with_groups
from awx_operator.manifests.parts import (
    checksum,
    claim_volume,
    empty_volume,
    mount,
    pull_secrets,
    secret_volume,
    shell,
    shortened,
    variables,
    variables_from_pod,
    variables_from_secret,
)
from awx_operator.spec.backup import BACKUPS_PATH, S3, BackupOptions, OperationOptions
from awx_operator.spec.base import Model

OPERATION_LABEL = "awx.ansible.com/operation"
STARTED_ANNOTATION = "awx.ansible.com/started"
# On a Job: its pod gives the claim to a group.
REGROUPS_ANNOTATION = "awx.ansible.com/regroups"
OFFER_CONTAINER, OFFER_PATH = "offer", "/scratch/offer"
S3_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
_RCLONE_IMAGE = "docker.io/rclone/rclone:1.73.3"
_BACKUP_HELPERS = (
    "database.sh",
    "folders.sh",
    "keys.sh",
    "dump-facts.sh",
    "dump-options.sh",
    "judge-dump.sh",
    "verify-dump.sh",
)
_BACKUPS = mount("backups", BACKUPS_PATH)


class Place(Model):
    """Where a backup is, or goes."""

    claim: str = ""
    s3: S3 | None = None
    folder: str = ""


@dataclass(frozen=True)
class Maker:
    """The resource that made a backup, which need not be the one that removes it."""

    uid: str
    # Where the uid is not on record, the folder is known by its name and this.
    dump_bytes: int | None = None
    # If it may live on in another cluster, the files stay unless its origin has made none since this time.
    origin: str = ""
    silent_since: int = 0
    may_share_claim: bool = False
    # It is a copy, whose claim has a volume of its own as far as the names tell.
    is_copy: bool = False


@dataclass(frozen=True)
class Loading:
    schema: str  # AWX's, in the dump
    migration: str  # the dump's last
    fingerprint: str  # the same whenever the same AWXRestore is applied
    may_end_sessions: bool
    is_copy: bool = False  # of another instance than the one that it is loaded into


@dataclass(frozen=True)
class OperationJobs(Jobs):
    name: str
    uid: str
    options: OperationOptions
    labels: Mapping[str, str]
    s3_secret: Secret | None = None
    # Whether the claim of that name may be given to a group.
    may_regroup: Callable[[str], bool] = lambda _: True
    has_account: bool = False  # whether the AWX's ServiceAccount exists

    def backup(self, place: Place, awx_uid: str, files: str, running_image: str, now: int) -> Object:
        options = self.options
        assert isinstance(options, BackupOptions)
        hours = 0 if options.postgres_skip_data or not running_image else options.precreate_partition_hours
        partitions = self.manage_container(
            "partitions", "make-partitions.sh", variables(HOURS=str(hours)), running_image
        )
        compression = [] if options.use_db_compression else ["--compress=0"]
        dump = self._client(
            "dump",
            [*_BACKUP_HELPERS, "backup.sh"],
            arguments=[*compression, *shlex.split(options.pg_dump_suffix)],
            env=[
                *variables_from_pod(STARTED=f"metadata.annotations['{STARTED_ANNOTATION}']"),
                *variables(AWX_UID=awx_uid, CLAIM=place.claim, VERIFY=str(options.verify).lower()),
            ],
            mounts=[_BACKUPS, mount("files", "/files")],
        )
        steps = [*self._trusting, *([partitions] if hours else []), dump]
        if place.s3:
            steps.append(self._rclone("upload", place, "s3-upload.sh"))
        volumes = [*self._awx_volumes, secret_volume("files", files)]
        if hours:
            volumes += [*self.settings_volumes(), *self.source_volumes]
        job = self._operation_job("backup", place, steps, volumes)
        job["spec"]["template"]["metadata"]["annotations"][STARTED_ANNOTATION] = str(now)
        return job

    def removal(self, place: Place, copy: str, maker: Maker | None = None) -> Object:
        """`copy` is the URL in the bucket, if the backup was finished."""
        maker, steps = maker or Maker(self.uid), []
        identity = variables(BACKUP_UID=maker.uid)
        silence = variables(ORIGIN=maker.origin, SILENT_SINCE=str(maker.silent_since))
        if place.s3:
            remote, env = place.model_copy(update={"folder": copy}), silence if maker.silent_since else []
            steps.append(
                self._rclone("remove-copy", remote, "folders.sh", "s3-remove.sh", env=identity + env)
            )
        if place.claim:
            env = [
                *identity,
                *variables(CLAIM=place.claim, FOLDER=place.folder),
                *([] if maker.dump_bytes is None else variables(DUMP_BYTES=str(maker.dump_bytes))),
                *(silence if maker.may_share_claim else []),
                *(variables(IS_COPY="true") if maker.is_copy else []),
            ]
            steps.append(self._tool("remove", ["folders.sh", "remove-backup.sh"], env=env))
        return self._operation_job("remove", place, steps)

    def check(self, place: Place) -> Object:
        where = f"Claim {place.claim}" if place.claim else "The bucket"
        steps = [
            *self._download(place),
            self._tool(
                "check",
                ["keys.sh", "dump-facts.sh", "check-backup.sh"],
                env=variables(PLACE=where, FOLDER=place.folder),
            ),
            self._tool(OFFER_CONTAINER, ["offer-files.sh"]),
        ]
        return self._operation_job("check", place, steps)

    def upgrade_check(self, claim: str, image: str, other_images: Iterable[str], *, restores: bool) -> Object:
        """Pulls the images to come, and tries AWX's on the schema, and the claim if there is one."""
        resources = self.options.resources
        fits = self.container(
            "check-image",
            image,
            resources,
            command=script_command("bash", ["database.sh", "check-upgrade.sh"]),
            env=[*self.connection_variables, *variables(IMAGE=image)],
            mounts=[*self.trust_mounts, *self.client_mounts, SCRATCH],
        )
        pulls = [
            self.container(f"pull-{number}", other, resources, command=shell("true"))
            for number, other in enumerate(other_images)
        ]
        scripts = ["database.sh", "check-backup-claim.sh", *(["check-database.sh"] if restores else [])]
        env = variables(CLAIM=claim, MAY_END_SESSIONS="true", RESTORE_MARK=f"none={self.uid}")
        room = self._client("check-claim", scripts, env=env, mounts=[_BACKUPS])
        steps = [*pulls, *self._trusting, fits, *([room] if claim else [])]
        return self._operation_job("check", Place(claim=claim), steps, self._awx_volumes)

    def probe(self, loading: Loading) -> Object:
        env = self._load_variables(loading)
        probe = self._client("probe", ["database.sh", "check-database.sh"], env=env, mounts=[])
        return self._operation_job("probe", Place(), [*self._trusting, probe], self._awx_volumes)

    def load(self, place: Place, image: str, loading: Loading) -> Object:
        fits = self.container(
            "check-image",
            image,
            self.options.resources,
            command=script_command("/bin/sh", ["check-image.sh"]),
            env=variables(IMAGE=image, MIGRATION=loading.migration),
        )
        env = [*self._load_variables(loading), *variables(FOLDER=place.folder)]
        scripts = ["database.sh", "check-database.sh", "load-backup.sh"]
        load = self._client("load", scripts, env=env, mounts=[_BACKUPS])
        steps = [fits, *self._trusting, *self._download(place), load]
        return self._operation_job("load", place, steps, self._awx_volumes)

    def _load_variables(self, loading: Loading) -> list[Object]:
        return [
            *self.restore_variables(self.uid, loading.schema),
            *variables(
                MAY_END_SESSIONS=str(loading.may_end_sessions).lower(),
                IS_COPY=str(loading.is_copy).lower(),
                RESTORE_MARK=f"{loading.fingerprint}={self.uid}",
            ),
        ]

    @property
    def pull_secret_names(self) -> list[str]:
        own = [self.options.image_pull_secret, *self.options.image_pull_secrets]
        return [name for name in (*own, *self.instance.pull_secrets) if name]

    @property
    def _trusting(self) -> list[Object]:
        handing_over = [] if self.options.postgres_skip_data else self.bundle_containers(self.postgres_image)
        return [*self.trust_containers, *handing_over]

    @property
    def _awx_volumes(self) -> list[Object]:
        return [*self.trust_volumes, *self.client_volumes]

    @property
    def _own_variables(self) -> list[Object]:
        return variables(
            BACKUP_UID=self.uid,
            SKIP_DATA=str(self.options.postgres_skip_data).lower(),
            SAVED_FILES=" ".join(SAVED_FILES),
            ALL_FILES=",".join(ALL_FILES),
        )

    @property
    def postgres_image(self) -> str:
        repository, tag = self.options.postgres_image, self.options.postgres_image_version
        return f"{repository}:{tag}" if repository and tag else self.instance.images.postgres

    def _tool(
        self,
        name: str,
        scripts: Sequence[str],
        *,
        arguments: Iterable[str] = (),
        env: Iterable[Object] = (),
        mounts: Iterable[Object] = (_BACKUPS,),
    ) -> Object:
        return self.container(
            name,
            self.postgres_image,
            self.options.resources,
            command=script_command("bash", scripts, arguments),
            env=[*self._own_variables, *env, *variables(TMPDIR=SCRATCH["mountPath"])],
            mounts=[*mounts, SCRATCH],
            security=container_security(
                self.instance, any_user_will_do=runs_as_any_user(self.postgres_image)
            ),
        )

    def _client(
        self,
        name: str,
        scripts: Sequence[str],
        *,
        env: Iterable[Object],
        mounts: Iterable[Object],
        arguments: Iterable[str] = (),
    ) -> Object:
        return self._tool(
            name,
            scripts,
            arguments=arguments,
            env=[*self.connection_variables, *env],
            mounts=[*self.trust_mounts, *self.client_mounts, *mounts],
        )

    def _download(self, place: Place) -> list[Object]:
        return [self._rclone("download", place, "s3-download.sh")] if place.s3 else []

    def _rclone(self, name: str, place: Place, *scripts: str, env: Iterable[Object] = ()) -> Object:
        s3, secret = place.s3, self.s3_secret
        assert s3
        remote = present(
            TYPE="s3",
            PROVIDER="Other" if s3.endpoint else "AWS",
            ENDPOINT=s3.endpoint,
            REGION=s3.region,
            ENV_AUTH="true",
            NO_CHECK_BUCKET="true",
        ) | {key.upper(): value for key, value in s3.options.items()}
        env = [
            *variables(**{f"RCLONE_CONFIG_S3_{key}": value for key, value in remote.items()}),
            *variables(REMOTE=s3.location(), FOLDER=place.folder, **self.instance.proxies),
            *self._own_variables,
            *env,
            *(variables_from_secret(s3.secret, **{key: key for key in S3_KEYS}) if s3.secret else []),
        ]
        mounts = [_BACKUPS, SCRATCH]
        if secret and secret.data.get("ca.crt"):
            env += variables(RCLONE_CA_CERT="/s3/ca.crt")
            mounts.append(mount("s3-authority", "/s3"))
        return self.container(
            name,
            s3.image or self.instance.environment.related_image("RCLONE") or _RCLONE_IMAGE,
            self.options.resources,
            command=script_command("/bin/sh", ["s3.sh", *scripts]),
            env=env,
            mounts=mounts,
            security=container_security(self.instance, any_user_will_do=True),
        )

    def _operation_job(
        self, purpose: str, place: Place, steps: list[Object], awx_volumes: list[Object] | None = None
    ) -> Object:
        """Without `awx_volumes`, the pod needs no object of the AWX's, which may not exist."""
        instance, options, secret = self.instance, self.options, self.s3_secret
        volumes = [
            *(awx_volumes or []),
            empty_volume(SCRATCH["name"]),
            claim_volume("backups", place.claim) if place.claim else empty_volume("backups"),
        ]
        if secret and secret.data.get("ca.crt"):
            volumes.append(secret_volume("s3-authority", secret.name, {"ca.crt": "ca.crt"}))
        *before, last = (step | {"imagePullPolicy": options.image_pull_policy} for step in steps)
        # A cloud identity is bound to an account, so whatever reaches the bucket has the upload's.
        as_awx = awx_volumes is not None or (place.s3 and self.has_account)
        account = (place.s3 and place.s3.service_account) or (instance.name if as_awx else "")
        pod = self.job_pod(
            before,
            last,
            volumes,
            serviceAccountName=account,
            automountServiceAccountToken=False,
            imagePullSecrets=pull_secrets(self.pull_secret_names),
            nodeSelector=options.db_management_pod_node_selector
            or self.own_or_shared("task", "node_selector"),
        )
        regroups = not place.claim or self.may_regroup(place.claim)
        security = with_groups(
            pod.pop("securityContext", {}), instance, self.postgres_image, may_regroup=regroups
        )
        pod |= present(securityContext=security)
        # Without `part-of`, the installer does not take the Job for one of its own.
        labels = {key: value for key, value in self.labels.items() if key != f"{LABEL}part-of"}
        labels |= {OPERATION_LABEL: self.uid, PURPOSE_LABEL: purpose}
        read = [item.data for item in (self.inputs.database, self.inputs.ca_bundle, secret) if item]
        name, annotations = shortened(self.name, f"-{purpose}"), self.own_or_shared("task", "annotations")
        job = job_manifest(name, labels, pod, annotations, checksum(pod, annotations, read))
        job["spec"]["template"]["metadata"] = {
            "labels": labels | instance.labels,
            "annotations": {**annotations},
        }
        job["metadata"]["annotations"] |= present(**{REGROUPS_ANNOTATION: place.claim if regroups else ""})
        job["spec"]["backoffLimit"] = 2
        return job
