"""The Secrets and files that an instance's objects are built from."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Secret:
    name: str
    data: Mapping[str, bytes] = field(default_factory=dict, repr=False)

    def key(self, usual: str) -> str:
        """The one under which that value is. CloudNativePG has another for the database's name."""
        return "dbname" if usual == "database" and usual not in self.data and "dbname" in self.data else usual

    def text(self, key: str, default: str = "") -> str:
        return self.data[self.key(key)].decode() if self.key(key) in self.data else default

    def word(self, key: str, default: str = "") -> str:
        """A value in which white space means nothing, so that `echo | base64` does no harm."""
        return self.text(key).strip() or default


@dataclass(frozen=True)
class Inputs:
    secret_key: Secret
    database: Secret
    admin: Secret
    websocket: Secret
    receptor_ca: Secret
    work_signing: Secret
    old_database: Secret | None = None
    registry: Secret | None = None
    ca_bundle: Secret | None = None
    ldap_ca: Secret | None = None
    ldap_password: Secret | None = None
    route_tls: Secret | None = None
    settings_files: Mapping[str, bytes] = field(default_factory=dict, repr=False)

    @classmethod
    def unknown(cls) -> "Inputs":
        """For a pod that mounts none of them."""
        return cls(*[Secret("")] * 6)  # type: ignore[arg-type]

    @property
    def managed_database(self) -> bool:
        return self.database.word("type") == "managed"

    @property
    def database_service(self) -> str:
        """The first label of the database's host, which for a managed one is its Service."""
        return self.database.word("host").partition(".")[0]
