"""The AWXDrill resource."""

from typing import Annotated

from awx_operator.spec.backup import WORK_RESOURCES, FromBackup
from awx_operator.spec.base import Model
from awx_operator.spec.upgrades import DURATION
from awx_operator.spec.values import ImagePart, Quantity, Resources, matching


class DrillOptions(Model):
    scratch_storage_class: str = ""
    """Keep the scratch database on a claim of this class, which goes with the pod. Default: on the
    node's disk."""
    scratch_storage_size: Quantity = ""
    """The size of that claim; alone, it asks for one of the default class. Default: twice the database
    and 2Gi."""
    drill_resource_requirements: Resources = WORK_RESOURCES
    """Requests and limits of each container of the drill's pod."""
    timeout: Annotated[str, matching(DURATION, "a time such as 90m or 12h")] = "12h"
    """The drill fails if loading the backup and starting AWX take longer."""


class DrillSpec(DrillOptions, FromBackup):
    """One trial of a backup, or one rehearsal of an upgrade, on a scratch database."""

    image: ImagePart = ""
    """The repository of the AWX image to rehearse. Default: the backup's."""
    image_version: ImagePart = ""
    """Rehearse an upgrade to this tag or digest. Default: start the backup's own image."""

    @property
    def resources(self) -> Resources:
        return self.drill_resource_requirements


class DrillStatus(Model):
    passed: bool = False
    """The result. It is set only once the drill has ended."""
    source: str = ""
    """Where the backup was read."""
    image: str = ""
    """The AWX image that was started."""
    rehearsal: bool = False
    """Whether that is another than the backup's."""
    rows: int = 0
    """How many rows were loaded and counted."""
    credentials: int = 0
    """How many credentials were decrypted."""
    migrations: int = 0
    """How many migrations were applied."""
    migrationSeconds: int = 0
    """How long they took."""
    durationSeconds: int = 0
    """How long the drill took, from its creation."""
    completionTime: str = ""
    """When it ended."""
    provenTime: str = ""
    """The same, if it passed and was no rehearsal."""
    progress: str = ""
    """How far the work is."""
