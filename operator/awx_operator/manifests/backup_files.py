"""The small files of a backup's folder: upstream's two, resources.yml and manifest.yml."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self, TypeVar

import yaml
from pydantic import AfterValidator, ValidationError

from awx_operator.core.findings import Stalled
from awx_operator.core.objects import Object, present
from awx_operator.spec.base import Model
from awx_operator.spec.embedded_yaml import check_expanded_size
from awx_operator.spec.values import ObjectName

FORMAT = 1
# The files of a backup's folder. The Jobs' scripts get them as variables.
DUMP, SPEC, SECRETS, MANIFEST = "tower.db", "awx_object", "secrets.yml", "manifest.yml"
RESOURCES, FACTS, PROJECTS = "resources.yml", "dump.txt", "projects.tar.gz"
SAVED_FILES = (SPEC, SECRETS, RESOURCES)
SMALL_FILES = (*SAVED_FILES, MANIFEST, FACTS)
ALL_FILES = (DUMP, PROJECTS, *SMALL_FILES)
# The operator holds these files in memory. It is 24 Secrets of the largest size.
LARGEST_FILE = 32 * 2**20
# What an entry of secrets.yml is called, for the fields that name the four Secrets of the status.
CORE_ENTRIES = {
    "secret_key_secret": "secretKeySecret",
    "postgres_configuration_secret": "postgresConfigurationSecret",
    "admin_password_secret": "adminPasswordSecret",
    "broadcast_websocket_secret": "broadcastWebsocketSecret",
}
_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
M = TypeVar("M", bound=Model)


def _base64(text: str) -> str:
    try:
        return base64.b64encode(base64.b64decode("".join(text.split()), validate=True)).decode()
    except ValueError:
        raise ValueError("is not base64") from None


class Saved(Model):
    """A Secret or ConfigMap, with its values in base64."""

    name: ObjectName
    type: str = "Opaque"
    data: dict[str, Annotated[str, AfterValidator(_base64)]] = {}  # noqa: RUF012

    @classmethod
    def of(cls, live: Object) -> Self:
        data = {key: value or "" for key, value in (live.get("data") or {}).items()}
        if live["kind"] == "ConfigMap":
            data = {key: base64.b64encode(text.encode()).decode() for key, text in data.items()}
            data |= live.get("binaryData") or {}
        return cls(name=live["metadata"]["name"], type=live.get("type", "Opaque"), data=data)

    @property
    def values(self) -> dict[str, bytes]:
        return {key: base64.b64decode(value) for key, value in self.data.items()}

    @property
    def is_text(self) -> bool:
        return all(value.decode(errors="replace").encode() == value for value in self.values.values())


class _AwxObject(Model):
    previous_deployment_name: str = ""
    spec: Object


class _SecretsFile(Model):
    secrets: dict[str, Saved]
    # Upstream reads only `secrets`, and would rewrite these as text.
    binary_secrets: dict[str, Saved] = {}  # noqa: RUF012
    config_maps: list[Saved] = []  # noqa: RUF012


class Companion(Model):
    """A resource that belongs to the AWX."""

    kind: Literal["AWXMeshIngress", "AWXBackupSchedule"]
    name: ObjectName
    labels: dict[str, str] = {}  # noqa: RUF012
    annotations: dict[str, str] = {}  # noqa: RUF012
    spec: Object


class Surroundings(Model):
    namespace: str = ""
    labels: dict[str, str] = {}  # noqa: RUF012
    annotations: dict[str, str] = {}  # noqa: RUF012
    companions: list[Companion] = []  # noqa: RUF012


class Manifest(Model):
    format: int = FORMAT
    backup_uid: str = ""
    origin: str = ""
    awx_name: str = ""
    awx_version: str = ""
    awx_image: str = ""
    operator_version: str = ""
    pg_dump_version: str = ""
    database_bytes: int = 0
    flaw: str = ""  # `REASON: MESSAGE`, if the backup is not good

    @property
    def client_major(self) -> int:
        """Of the programs that can read the dump; 0 if that is not known."""
        major = self.pg_dump_version.partition(".")[0]
        return int(major) if major.isdecimal() else 0

    def text(self) -> bytes:
        """The Job appends what only it knows, so each value takes one line."""
        return "".join(f"{key}: {json.dumps(value)}\n" for key, value in self if value).encode()

    @classmethod
    def read(cls, files: Mapping[str, bytes]) -> Self:
        manifest = _parsed(cls, files, "manifest.yml") if files.get("manifest.yml") else cls()
        if manifest.format > FORMAT:
            raise Stalled("BackupTooNew", f"The backup has format {manifest.format}; upgrade the operator")
        return manifest


@dataclass(frozen=True)
class Snapshot:
    """An AWX's spec, and what it refers to."""

    name: str
    spec: Object
    secrets: Mapping[str, Saved]
    config_maps: list[Saved]
    surroundings: Surroundings = field(default_factory=Surroundings)

    def files(self) -> dict[str, bytes]:
        text, binary = (
            {entry: saved.model_dump() for entry, saved in self.secrets.items() if saved.is_text == wanted}
            for wanted in (True, False)
        )
        config_maps = [saved.model_dump(exclude={"type"}) for saved in self.config_maps]
        return {
            SPEC: _as_yaml({"previous_deployment_name": self.name, "spec": self.spec}),
            SECRETS: _as_yaml({"secrets": text} | present(binary_secrets=binary, config_maps=config_maps)),
            RESOURCES: _as_yaml(self.surroundings.model_dump()),
        }

    def for_job(self, manifest: Manifest) -> dict[str, bytes]:
        """With the saved key in a file of its own, which the Job tries on the dump and does not store."""
        saved = self.secrets.get(CORE_ENTRIES["secret_key_secret"])
        key = saved.values.get("secret_key", b"") if saved else b""
        files = self.files()
        if sum(map(len, files.values())) > LARGEST_FILE:
            problem = (
                f"The spec, Secrets and ConfigMaps of AWX {self.name} take over {LARGEST_FILE >> 20} MiB"
            )
            raise Stalled("InvalidSpec", f"{problem}; put large files in an image or on a volume")
        return files | {MANIFEST: manifest.text(), "secret_key": key}

    @classmethod
    def read(cls, files: Mapping[str, bytes]) -> Self:
        awx, saved = _parsed(_AwxObject, files, SPEC), _parsed(_SecretsFile, files, SECRETS)
        around = _parsed(Surroundings, files, RESOURCES) if files.get(RESOURCES) else Surroundings()
        secrets = saved.secrets | saved.binary_secrets
        return cls(awx.previous_deployment_name, awx.spec, secrets, saved.config_maps, around)


def damaged(problem: str) -> Stalled:
    return Stalled("BackupDamaged", f"The backup cannot be used: {problem}")


def _as_yaml(document: Object) -> bytes:
    unshared = json.loads(json.dumps(document))  # shared parts would come out as aliases
    return str(yaml.dump(unshared, Dumper=_Dumper, default_flow_style=None)).encode()


def _parsed(model: type[M], files: Mapping[str, bytes], name: str) -> M:
    """No message quotes the file, which may hold secrets."""
    raw = files[name]
    try:
        text = raw.decode(json.detect_encoding(raw))
        check_expanded_size(text, LARGEST_FILE)
        document: Any = json.loads(json.dumps(yaml.load(text, _Loader), default=str))
        return model.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        words = "is empty, or not `key: value` pairs" if first["type"] == "model_type" else first["msg"]
        problem = f"{'.'.join(map(str, first['loc']))}: {words.removeprefix('Value error, ')}"
    except yaml.MarkedYAMLError as error:
        problem = f"line {error.problem_mark.line + 1 if error.problem_mark else 1} is not valid YAML"
    except (UnicodeDecodeError, yaml.YAMLError, TypeError):
        problem = "it is not YAML text"
    except ValueError as error:
        problem = str(error)
    raise damaged(f"{name}: {problem.lstrip(': ')}")
