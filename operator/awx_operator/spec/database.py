"""AWX fields: the PostgreSQL that the operator runs."""

import shlex
from typing import Annotated, ClassVar, Literal, get_args

from pydantic import AfterValidator

from awx_operator.core.objects import Object
from awx_operator.spec.base import Inert, Model
from awx_operator.spec.embedded_yaml import YamlList, YamlMap, YamlMounts, YamlNamedList
from awx_operator.spec.values import Quantity, Resources, matching, requests

# Those that sclorg builds, and on which AWX is known to work.
PostgresMajor = Literal[15, 16, 18]
BUILT_MAJORS: tuple[int, ...] = get_args(PostgresMajor)


def _shell_words(text: str) -> str:
    shlex.split(text)
    return text


ShellWords = Annotated[str, AfterValidator(_shell_words)]


class StorageAmount(Model):
    storage: Quantity = ""
    """A size, such as `20Gi`."""


class Storage(Model):
    requests: StorageAmount = StorageAmount()
    """The size to ask for."""
    limits: StorageAmount = StorageAmount()
    """The largest acceptable size."""


class PostgresSetting(Model):
    meaningful_when_empty: ClassVar[frozenset[str]] = frozenset({"value"})

    setting: Annotated[str, matching(r"[A-Za-z_][A-Za-z0-9_.]*", "the name of a PostgreSQL parameter")]
    """The parameter."""
    value: str
    """Its value."""


class Database(Model):
    """Managed PostgreSQL"""

    postgres_version: PostgresMajor | None = None
    """PostgreSQL's major version. A higher one moves the data to a new server and claim. Default: the version
    that the database has, and 15 for a new one."""
    postgres_storage_requirements: Storage = Storage()
    """The size of the database's claim, `8Gi` unless given. It can grow while AWX runs."""
    postgres_storage_class: str | None = None
    """The claim's storage class. An empty string asks for a volume without a class."""
    postgres_resource_requirements: Resources = requests("10m", "64Mi")
    """Requests and limits of the database container."""
    postgres_selector: YamlMap = {}
    """Labels that the database's node must have."""
    postgres_tolerations: YamlList = []
    """Taints that the database pod accepts."""
    postgres_priority_class: str = ""
    """The database pod's priority class."""
    postgres_annotations: YamlMap = {}
    """Annotations of the database pod."""
    postgres_security_context_settings: Object = {}
    """The security context of the database container."""
    postgres_extra_args: list[str] = []
    """Arguments for the server."""
    postgres_extra_settings: list[PostgresSetting] = []
    """Parameters for the server. A change restarts it."""
    postgres_extra_volumes: YamlNamedList = []
    """More volumes for the database pod."""
    postgres_extra_volume_mounts: YamlMounts = []
    """More mounts for the database container and its init container."""
    postgres_data_volume_init: bool = False
    """Prepare the volume as root, for storage that ignores `fsGroup`. Not on OpenShift."""
    postgres_init_container_commands: str = ""
    """The shell commands that prepare it. Default: give the data folder to user 26."""
    postgres_init_container_resource_requirements: Resources | None = None
    """Requests and limits of the container that runs them. Default: those of the database."""
    pg_dump_suffix: ShellWords = ""
    """More `pg_dump` options for the copy from an old database, quoted as in a shell."""
    postgres_label_selector: Annotated[str, Inert("the database is reached through its Service")] = ""
    """How upstream finds the database pod."""
    postgres_keep_pvc_after_upgrade: Annotated[bool, Inert("a volume with data is never deleted")] = True
    """Whether an older PostgreSQL's claim stays."""
