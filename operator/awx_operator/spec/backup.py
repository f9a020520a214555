"""The AWXBackup and AWXRestore resources."""

import posixpath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, model_validator

from awx_operator.core.objects import Object
from awx_operator.spec.base import Count, Inert, Model, Stored
from awx_operator.spec.database import ShellWords
from awx_operator.spec.dump_options import restorable
from awx_operator.spec.embedded_yaml import YamlMap
from awx_operator.spec.general import NoLog
from awx_operator.spec.values import (
    ImagePart,
    ObjectName,
    PullPolicy,
    Quantity,
    Resources,
    SecretName,
    matching,
)

BACKUPS_PATH = "/backups"
WORK_RESOURCES = Resources(
    requests={"cpu": "25m", "memory": "32Mi"}, limits={"cpu": "1000m", "memory": "4096Mi"}
)


def folder_path(text: str) -> str:
    """The absolute path of a folder on the backup volume."""
    path = posixpath.normpath(posixpath.join(BACKUPS_PATH, text.strip()))
    if not path.startswith(f"{BACKUPS_PATH}/") or ".." in text.split("/") or not path.isprintable():
        raise ValueError(f"{text[:80]!r} is not a folder inside {BACKUPS_PATH}")
    return path


def _prefix(text: str) -> str:
    parts = [part for part in text.strip().split("/") if part]
    if {".", ".."} & set(parts) or not text.strip().isprintable():
        raise ValueError(f"{text[:80]!r} is not a path inside the bucket")
    return "/".join(parts)


class S3(Model):
    bucket: Annotated[str, matching(r"[A-Za-z0-9][\w.-]*", "a bucket's name, without s3:// or a path")]
    """The bucket, which must exist."""
    prefix: Annotated[str, AfterValidator(_prefix)] = ""
    """The path in it under which the backups' folders lie."""
    endpoint: Annotated[str, matching(r"https?://[^\s/@]+(/\S*)?", "an http or https URL with no login")] = ""
    """The server's URL. Default: Amazon's."""
    region: str = ""
    """The bucket's region."""
    secret: ObjectName = ""
    """Holds `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`, and optionally `ca.crt`, the server's authority.
    Without it, the pod's cloud identity is used."""
    service_account: ObjectName = ""
    """The account of the pods that reach the bucket, for a cloud identity."""
    encryption_secret: ObjectName = ""
    """Holds `key`, which seals the copy before it leaves the cluster. Its other entries are earlier keys,
    which still open older backups. Default: the `encryption_secret` beside `s3`."""
    encryption: Literal["none"] | None = None
    """`none` uploads backups readable, with the key to every credential. Without this or a key, none is
    uploaded."""
    image: ImagePart = ""
    """The image, with a tag, that has `rclone` and `sh`."""
    options: dict[Annotated[str, matching(r"[a-z][a-z0-9_]*", "an option such as storage_class")], str] = {}
    """More options of rclone's S3 backend, such as `server_side_encryption: aws:kms`. Not for secrets."""

    @model_validator(mode="after")
    def _sealed_or_not(self) -> Self:
        if self.encryption and self.encryption_secret:
            raise ValueError("give encryption_secret or `encryption: none`, not both")
        return self

    def location(self, folder: str = BACKUPS_PATH) -> str:
        """BUCKET/PREFIX/FOLDER"""
        return "/".join(filter(None, [self.bucket, self.prefix])) + folder.removeprefix(BACKUPS_PATH)


class OfAWX(Model):
    deployment_name: ObjectName
    """The AWX, in the same namespace."""


class WorkOptions(Model):
    """What all work on a backup's files has."""

    backup_pvc: ObjectName = ""
    """The claim that holds backups."""
    encryption_secret: ObjectName = ""
    """Holds `key`, which seals the backup on the claim. Its other entries are earlier keys."""
    s3: S3 | None = None
    """An S3-compatible bucket: a backup is also copied to it, and a restore or drill reads from it."""
    postgres_image: ImagePart = ""
    """The repository of the image with PostgreSQL's programs. Default: one that suits the server or the
    dump."""
    postgres_image_version: ImagePart = ""
    """The tag or digest of `postgres_image`."""
    image_pull_policy: Stored[PullPolicy] = "IfNotPresent"
    """When the working pod's images are pulled."""
    image_pull_secrets: list[SecretName] = []
    """Secrets with which they are pulled, beside the AWX's."""
    db_management_pod_node_selector: YamlMap = {}
    """Labels that the working pod's node must have. Default: those of the AWX's task pod."""
    set_self_labels: Stored[bool] = True
    """Put the four `app.kubernetes.io` labels on this resource too."""
    additional_labels: list[str] = []
    """Keys of this resource's labels to copy onto the objects made for it."""

    @property
    def resources(self) -> Resources:
        raise NotImplementedError

    @property
    def pull_secrets(self) -> list[str]:
        return self.image_pull_secrets

    @property
    def bucket(self) -> S3 | None:
        """`s3`, with the key that applies to it."""
        s3 = self.s3
        if s3 and not s3.encryption and not s3.encryption_secret:
            return s3.model_copy(update={"encryption_secret": self.encryption_secret})
        return s3

    @property
    def is_bucket_undecided(self) -> bool:
        return bool(self.bucket and not self.bucket.encryption and not self.bucket.encryption_secret)


class OperationOptions(WorkOptions):
    backup_pvc_namespace: str = ""
    """Deprecated: the namespace of `backup_pvc`, which must be this resource's."""
    postgres_skip_data: bool = False
    """Leave an external database out, and handle only the rest."""
    skip_projects: bool = False
    """Leave the manual projects out."""
    image_pull_secret: SecretName = ""
    """Deprecated: one more of `image_pull_secrets`."""
    postgres_label_selector: Annotated[str, Inert("the database is reached through its Service")] = ""
    """How upstream finds the database pod."""
    no_log: NoLog = True
    """Upstream's switch for hiding task output."""

    @property
    def pull_secrets(self) -> list[str]:
        return [self.image_pull_secret, *self.image_pull_secrets]


class FromBackup(WorkOptions, OfAWX):
    backup_name: ObjectName = ""
    """The AWXBackup."""
    backup_dir: Annotated[str, AfterValidator(folder_path)] = ""
    """The backup's folder on `backup_pvc` or in `s3`, in place of `backup_name`. `/backups/` may be left
    out."""


def restore_options(backup: Object, model: type[WorkOptions] = OperationOptions) -> Object:
    """The fields, as they are stored, that a backup hands on to what reads it, apart from place and key."""
    shared = model.model_fields.keys() - {"backup_pvc", "encryption_secret", "s3", "postgres_skip_data"}
    return {key: value for key, value in backup.items() if key in shared}


class BackupOptions(OperationOptions):
    create_backup_pvc: bool = False
    """Make `backup_pvc` if it is absent. Without `backup_pvc`, `NAME-backup-claim` is always made."""
    backup_storage_requirements: Quantity = "5Gi"
    """The size of a claim that is made."""
    backup_storage_class: str = ""
    """Its storage class."""
    backup_resource_requirements: Resources = WORK_RESOURCES
    """Requests and limits of the working pod."""
    clean_backup_on_delete: bool = False
    """Delete the backup's folder, and its copy in the bucket, with this resource."""
    pg_dump_suffix: Annotated[ShellWords, AfterValidator(restorable)] = ""
    """More `pg_dump` options, quoted as in a shell. Those that would spoil the dump are refused."""
    use_db_compression: bool = True
    """Compress the dump."""
    precreate_partition_hours: Count = 3
    """Hours of event partitions to make first, so that jobs do not wait for the dump."""
    verify: bool = False
    """Restore the dump into a scratch server in the working pod, and record whether that works."""

    @property
    def resources(self) -> Resources:
        return self.backup_resource_requirements


class BackupSpec(BackupOptions, OfAWX):
    """One backup of an AWX's database, Secrets, spec and manual projects."""


class BackupStatus(Model):
    backupClaim: str = ""
    """The claim that holds the backup."""
    backupDirectory: str = ""
    """The backup's folder. It is set only once the backup is whole."""
    backupPostgres: bool = True
    """False if the database was left out."""
    s3URL: str = ""
    """The copy in the bucket."""
    sealed: bool = False
    """Whether that copy is encrypted."""
    sizeBytes: int = 0
    """The size of the dump."""
    verified: bool = False
    """With `verify`, whether the dump could be restored."""
    completionTime: str = ""
    """When the backup ended. One that is not good has none."""
    progress: str = ""
    """How far the work is."""


class RestoreSpec(OperationOptions, FromBackup):
    """One restore of a backup into a new or existing AWX."""

    backup_source: Annotated[Literal["Backup CR", "PVC"] | None, Inert("it is for a form", warn=False)] = None
    """Which of those a console asks for."""
    cluster_name: Annotated[str, Inert("the database is in the same namespace", warn=False)] = "cluster.local"
    """The cluster's DNS domain."""
    force_drop_db: Stored[bool] = False
    """Go on although the database's volume seems too small, or something else uses a new AWX's database."""
    ignore_key_mismatch: bool = False
    """Go on although the secret key decrypts none of the backup's credentials."""
    backup_first: bool = True
    """Back up an existing AWX before its data is replaced."""
    restore_resource_requirements: Resources = WORK_RESOURCES
    """Requests and limits of the working pod."""
    spec_overrides: Object = {}
    """Top-level fields that replace those of the saved spec. An empty string removes one."""

    @property
    def resources(self) -> Resources:
        return self.restore_resource_requirements


class RestoreStatus(Model):
    restoreComplete: bool = False
    """Whether the data is back. The AWX then starts."""
    restorePostgres: bool = True
    """False if the database was left alone."""
    completionTime: str = ""
    """When the restore ended."""
    progress: str = ""
    """How far the work is."""
