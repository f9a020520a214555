"""The AWXBackup and AWXRestore resources."""

from typing import Literal

from awx_operator.spec.base import Count, Model, Object, Stored
from awx_operator.spec.database import ShellWords
from awx_operator.spec.embedded_yaml import YamlMap
from awx_operator.spec.general import NoLog
from awx_operator.spec.values import ImagePart, ObjectName, PullPolicy, Quantity, Resources

_RESOURCES = Resources(requests={"cpu": "25m", "memory": "32Mi"}, limits={"cpu": "1000m", "memory": "4096Mi"})


class _Operation(Model):
    deployment_name: ObjectName
    """The AWX, in the same namespace."""
    backup_pvc: ObjectName = ""
    """The claim that holds backups."""
    backup_pvc_namespace: str = ""
    """Deprecated: that claim's namespace."""
    postgres_image: ImagePart = ""
    """The repository of the image with PostgreSQL's client."""
    postgres_image_version: ImagePart = ""
    """The tag or digest of `postgres_image`."""
    image_pull_policy: Stored[PullPolicy] = "IfNotPresent"
    """When that image is pulled."""
    postgres_label_selector: str = ""
    """Labels of the managed database's pod."""
    db_management_pod_node_selector: YamlMap = {}
    """Labels that the working pod's node must have."""
    set_self_labels: Stored[bool] = True
    """Put the four `app.kubernetes.io` labels on this resource too."""
    additional_labels: list[str] = []
    """Keys of this resource's labels to copy onto the objects made for it."""
    no_log: NoLog = True
    """Upstream's switch for hiding task output."""


class BackupSpec(_Operation):
    """One backup of an AWX's database, Secrets and spec."""

    backup_storage_requirements: Quantity = "5Gi"
    """The size of the claim made when `backup_pvc` is not given."""
    backup_storage_class: str = ""
    """That claim's storage class."""
    backup_resource_requirements: Resources = _RESOURCES
    """Requests and limits of the working pod."""
    clean_backup_on_delete: bool = False
    """Delete the backup's folder with this resource."""
    pg_dump_suffix: ShellWords = ""
    """More `pg_dump` options, quoted as in a shell."""
    precreate_partition_hours: Count = 3
    """Hours of event partitions to make first, so that jobs do not wait for the dump."""


class BackupStatus(Model):
    backupClaim: str = ""
    """The claim that holds the backup."""
    backupDirectory: str = ""
    """The backup's folder."""


class RestoreSpec(_Operation):
    """One restore of a backup into a new or existing AWX."""

    backup_name: ObjectName = ""
    """The AWXBackup to restore."""
    backup_dir: str = ""
    """The backup's folder on `backup_pvc`, in place of `backup_name`."""
    backup_source: Literal["Backup CR", "PVC"] | None = None
    """Which of those a console form asks for."""
    cluster_name: str = "cluster.local"
    """The cluster's DNS domain."""
    force_drop_db: Stored[bool] = False
    """Empty the database first."""
    restore_resource_requirements: Resources = _RESOURCES
    """Requests and limits of the working pod."""
    spec_overrides: Object = {}
    """Top-level fields that replace those of the saved spec."""


class RestoreStatus(Model):
    restoreComplete: bool = False
    """Whether the data is back."""
