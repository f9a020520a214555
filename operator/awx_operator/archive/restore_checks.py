"""Reasons to refuse a sound backup, before anything is changed. Each check raises Stalled."""

import base64
import hashlib
import hmac
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from awx_operator.archive.restoration import core_secret_names
from awx_operator.core.cluster import Cluster, read_one
from awx_operator.core.findings import Finding, Stalled, warning
from awx_operator.core.objects import Object, name_of, secret_values
from awx_operator.instance.situation import Situation
from awx_operator.manifests.backup_files import Manifest
from awx_operator.manifests.inputs import Secret
from awx_operator.manifests.instance import Instance, image_tag, release
from awx_operator.manifests.postgres import DATA_PATH

# Upstream's backups name no version, but the last migration of the last release is known.
_LAST_RELEASE, _LAST_MIGRATION = (24, 6, 1), "0195"
_USUAL_WAL_BYTES = 2**30


@dataclass(frozen=True)
class DumpFacts:
    """What check-backup.sh found."""

    schema: str
    migration: str
    samples: list[tuple[str, ...]]
    size: int
    other_schemas: list[str]
    is_sealed: bool
    has_projects: bool

    @classmethod
    def read(cls, text: str) -> Self:
        lines = [line.partition(" ")[::2] for line in text.splitlines()]
        facts = dict(lines)
        samples = [tuple(value.split(" ")) for key, value in lines if key == "sample"]
        others = [value for key, value in lines if key == "other-schema"]
        return cls(
            facts.get("schema", ""),
            facts.get("migration", ""),
            samples,
            int(facts.get("size", 0)),
            others,
            "sealed" in facts,
            "projects" in facts,
        )

    def warnings(self) -> list[Finding]:
        return [
            warning(
                "SchemaSkipped", f"The dump also has schema {name}, which is not AWX's and is not restored"
            )
            for name in self.other_schemas
        ]


def check_version(awx: Situation, manifest: Manifest, dump: DumpFacts) -> None:
    image = awx.instance.images.awx
    wanted, made = release(image_tag(image)), release(manifest.awx_version)
    if not wanted or not dump.migration:
        return
    if (made and made > wanted) or (wanted <= _LAST_RELEASE and dump.migration > _LAST_MIGRATION):
        origin = f"AWX {manifest.awx_version}" if made else f"an AWX at migration {dump.migration}"
        raise Stalled(
            "BackupTooNew",
            f"The backup is of {origin}, which is newer than {image}; name a newer image and "
            "image_version in spec_overrides",
        )


def check_key(key: Secret, dump: DumpFacts) -> None:
    secret_key = key.data.get("secret_key", b"").strip()
    if dump.samples and not any(_is_signed_with(secret_key, *sample) for sample in dump.samples):
        raise Stalled(
            "WrongKey",
            f"The key for Secret {key.name} decrypts none of the backup's credentials; name the right one "
            "in spec_overrides.secret_key_secret, or set ignore_key_mismatch",
        )


def _is_signed_with(secret_key: bytes, row: str = "", field: str = "", stored: str = "", *_: str) -> bool:
    """AWX stores a Fernet token, under a key made of the secret key, the row's id and the field's name."""
    try:
        token = base64.urlsafe_b64decode(base64.b64decode(stored))
    except ValueError:
        return False
    signing_key = hashlib.sha512(secret_key + f"{row}{field}".encode()).digest()[:32]
    return hmac.compare_digest(hmac.digest(signing_key, token[:-32], "sha256"), token[-32:])


def check_database_is_own(database: Secret, others: Iterable[Object], cluster: Cluster) -> None:
    def place(connection: Secret) -> list[str]:
        return [connection.word(key) for key in ("host", "port", "database")]

    for other in others:
        for name in core_secret_names(other, "postgres_configuration_secret"):
            live = read_one(cluster, "Secret", name)
            if live and place(Secret("", secret_values(live))) == place(database):
                raise database_of(name_of(other), database)


def database_of(awx: str, connection: Secret) -> Stalled:
    return Stalled(
        "DatabaseInUse",
        f"Secret {connection.name} leads to the database of AWX {awx}; name another in "
        "spec_overrides.postgres_configuration_secret",
    )


def measuring(instance: Instance) -> tuple[str, str, list[str]]:
    """The pod, container and command whose output `check_room` takes."""
    return f"{instance.names.database}-0", "postgres", ["df", "-Pk", DATA_PATH]


def check_room(instance: Instance, size: int, listing: bytes, way_around: str) -> None:
    """A managed server whose log cannot be written does not start, and so could undo nothing."""
    free, needed = int(listing.split()[-3]) * 1024, size + min(size, _USUAL_WAL_BYTES)
    if free < needed:
        raise Stalled(
            "VolumeFull",
            f"Claim {instance.names.database_claim} has {free // 10**6} MB free, and the restored data and "
            f"its log need about {needed // 10**6} MB beside the old; raise postgres_storage_requirements, "
            f"{way_around}",
        )
