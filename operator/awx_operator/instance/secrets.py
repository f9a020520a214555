"""Which Secrets an instance uses, whether they are sound, and which may be generated."""

import base64
from collections.abc import Callable, Iterable, Mapping

from awx_operator.core.changes import Change, create
from awx_operator.core.findings import Finding, Stalled, warning
from awx_operator.instance.ownership import disowning
from awx_operator.instance.state import State
from awx_operator.instance.survey import Survey
from awx_operator.manifests import keys, receptor
from awx_operator.manifests.backup_files import CORE_ENTRIES
from awx_operator.manifests.inputs import Inputs, Secret
from awx_operator.manifests.instance import LABEL
from awx_operator.manifests.parts import checksum, secret

_CONNECTION = ("host", "port", "database", "username", "password")
_KEY, _DATABASE = "secret_key_secret", "postgres_configuration_secret"
_ADMIN, _WEBSOCKET = "admin_password_secret", "broadcast_websocket_secret"
_REQUIRED_KEYS = {
    _KEY: ("secret_key",),
    _DATABASE: _CONNECTION,
    _ADMIN: ("password",),
    _WEBSOCKET: ("secret",),
}
# People type the password itself into these, so no message repeats what they hold.
_MISTAKEN_FOR_VALUES = (_KEY, _ADMIN, _WEBSOCKET, "ldap_password_secret")
_GENERATED_ANNOTATION = "awx.ansible.com/generated"
_OPTIONAL_TEXT = ("type", "sslmode", "target_session_attrs", "ssl_verify", "ca.crt")
_SSL_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")


class Secrets:
    """Raises Stalled when one that is needed is missing or unsound."""

    def __init__(self, survey: Survey, stored: State | None) -> None:
        self._survey, self._stored = survey, stored
        self.warnings: list[Finding] = []
        self.fallbacks: dict[str, str] = {}
        # What to generate, by name. The order matters: see _was_installed.
        self._absent: dict[str, Callable[[], Mapping[str, bytes]]] = {}
        # Named and absent, though perhaps only because the data is in. The database tells.
        self.missing_old_database = ""
        old_database = self._old_database()
        database = self._chosen(_DATABASE) or self._new_database(old_database)
        _check_connection(database, _DATABASE)
        route = survey.spec.ingress_type == "Route"
        self.inputs = Inputs(
            database=database,
            old_database=old_database,
            secret_key=self._chosen(_KEY) or self._new_key(database),
            admin=self._chosen(_ADMIN) or self._random(_ADMIN),
            websocket=self._chosen(_WEBSOCKET) or self._random(_WEBSOCKET),
            receptor_ca=self._receptor_authority(),
            work_signing=self._work_signing(),
            registry=self._registry(),
            ca_bundle=self._certificates("bundle_cacert_secret", "bundle-ca.crt"),
            ldap_ca=self._certificates("ldap_cacert_secret", "ldap-ca.crt"),
            ldap_password=self._named("ldap_password_secret", "ldap-password"),
            route_tls=self._named("route_tls_secret", "tls.crt", "tls.key") if route else None,
            settings_files=self._settings_files(),
        )
        # During a rotation, the inputs may have another.
        self.named_key = self.inputs.secret_key

    def leave_admin_absent(self) -> None:
        """A new password would not be the one that logs in."""
        name = self.inputs.admin.name
        if self._absent.pop(name, None):
            message = f"Secret {name} is gone. The admin's password is unchanged, so no new one is generated"
            self.warnings.append(warning("SecretMissing", message))

    @property
    def admin_may_be_lost(self) -> bool:
        """Its Secret is absent, and an earlier install may have left the admin in the database."""
        has_data = not self.inputs.managed_database or self._database_may_have_data()
        return self.inputs.admin.name in self._absent and has_data and self._was_installed()

    @property
    def database_is_new(self) -> bool:
        return self.inputs.managed_database and not self._database_may_have_data()

    @property
    def all_present(self) -> bool:
        return not self._absent

    @property
    def key_is_new(self) -> bool:
        """Generated for this very resource, so no data from before it can be under this key."""
        key = self.inputs.secret_key
        live = self._survey.live("Secret", key.name)
        mark = live and live["metadata"].get("annotations", {}).get(_GENERATED_ANNOTATION)
        return not live or mark == self._generation_mark(key.data)

    def _generation_mark(self, data: Mapping[str, bytes]) -> str:
        return checksum(self._survey.resource["metadata"]["uid"], data["secret_key"])

    def status(self) -> dict[str, str]:
        inputs = self.inputs
        used = {
            _KEY: self.named_key,
            _DATABASE: inputs.database,
            _ADMIN: inputs.admin,
            _WEBSOCKET: inputs.websocket,
        }
        return {CORE_ENTRIES[field]: item.name for field, item in used.items()}

    def changes(self) -> list[Change]:
        survey, names = self._survey, self._survey.instance.names
        collect, changes = survey.spec.garbage_collect_secrets, []
        for name, generate in self._absent.items():
            kind = "kubernetes.io/tls" if name == names.receptor_ca else "Opaque"
            made = secret(name, survey.instance.labels, data := generate(), kind)
            if name == self.inputs.secret_key.name:
                made["metadata"]["annotations"] = {_GENERATED_ANNOTATION: self._generation_mark(data)}
            changes.append(create(made, owned=collect))
        generated = [*map(survey.default_secret_name, _REQUIRED_KEYS), names.receptor_ca, names.work_signing]
        for name in [] if collect else generated:
            changes += disowning(survey.live("Secret", name), survey.resource)
        # Upstream's own Deployment names this pull Secret, and the kubelet complains while it is absent.
        return [*changes, create(secret("redhat-operators-pull-secret", {}, {"operator": b"awx"}))]

    def _chosen(self, field: str) -> Secret | None:
        """The named Secret, else the default one; None when that is absent."""
        survey, required = self._survey, _REQUIRED_KEYS[field]
        name, default = getattr(survey.spec, field), survey.secret(survey.default_secret_name(field))
        fell_back = name and self._stored and self._stored.fallbacks.get(field) == name
        if fell_back and not default and field in (_KEY, _DATABASE):
            raise self._lost(field, "the values")
        if name and not (default and self._keeps_fallback(field, name, default)):
            return self._named(field, *required)
        if name and default:
            self.fallbacks[field] = name
            message = (
                f"{field} names another Secret, but the instance runs on {default.name} and keeps it; "
                "set the field to that name"
            )
            self.warnings.append(warning("SecretFallback", message))
        return default and _checked(default, field, required)

    def _keeps_fallback(self, field: str, name: str, default: Secret) -> bool:
        """Upstream generates a Secret when the named one is late, and its values are then in use."""
        if self._stored:
            in_use = self._stored.fallbacks.get(field) == name
        else:
            in_use = name != default.name == getattr(self._survey.status, CORE_ENTRIES[field])
        given = self._survey.secret(name)
        if not in_use or given is None:
            return in_use
        if field in (_KEY, _DATABASE):
            return any(given.data.get(key) != default.data.get(key) for key in _REQUIRED_KEYS[field])
        return not all(given.data.get(key) for key in _REQUIRED_KEYS[field])

    def _named(self, field: str, *required: str) -> Secret | None:
        name = getattr(self._survey.spec, field)
        return _checked(self._existing(name, field), field, required) if name else None

    def _existing(self, name: str, field: str) -> Secret:
        if found := self._survey.secret(name):
            return found
        raise Stalled(
            "SecretMissing",
            f"The Secret that {field} names does not exist; create it, or put a Secret's name in the field"
            if field in _MISTAKEN_FOR_VALUES
            else f"Secret {name}, which {field} names, does not exist; create it or change the field",
        )

    def _random(self, field: str) -> Secret:
        name, (key,) = self._survey.default_secret_name(field), _REQUIRED_KEYS[field]
        self._absent[name] = lambda: {key: keys.password()}
        return Secret(name)

    def _database_may_have_data(self) -> bool:
        survey = self._survey
        claim = survey.database_claim
        # A claim without the StatefulSet's labels was made by hand, perhaps before any install.
        was_used = claim and (
            f"{LABEL}instance" in claim["metadata"].get("labels", {}) or self._was_installed()
        )
        return bool(survey.database or was_used or survey.has_older_claim)

    def _was_installed(self) -> bool:
        """The signing key is generated last, so an earlier install had all its Secrets."""
        signing = self._survey.live("Secret", self._survey.instance.names.work_signing)
        return bool(signing and f"{LABEL}part-of" in signing["metadata"].get("labels", {}))

    def _new_database(self, old: Secret | None) -> Secret:
        survey = self._survey
        name, product = survey.default_secret_name(_DATABASE), survey.spec.deployment_type.encode()
        if self._database_may_have_data() or survey.status.postgresConfigurationSecret == name:
            raise self._lost(_DATABASE, "the connection")
        data = {
            "host": survey.instance.names.database.encode(),
            "port": b"5432",
            "database": old.data[old.key("database")] if old else product,
            "username": old.data["username"] if old else product,
            "type": b"managed",
        }
        self._absent[name] = lambda: data | {"password": keys.password()}
        return Secret(name, data | {"password": b""})

    def _new_key(self, database: Secret) -> Secret:
        external = database.word("type") != "managed"
        if (
            self._database_may_have_data()
            or self._survey.status.secretKeySecret
            or (external and self._was_installed())
        ):
            raise self._lost(_KEY, "the encryption key")
        return self._random(_KEY)

    def _lost(self, field: str, what: str) -> Stalled:
        name, used = (
            self._survey.default_secret_name(field),
            getattr(self._survey.status, CORE_ENTRIES[field]),
        )
        if used not in ("", name):
            return Stalled(
                "SecretMissing",
                f"Secret {used} has {what} of the existing database; name it in {field} again",
            )
        return Stalled(
            "SecretMissing",
            f"Secret {name} held {what} of an existing database, so it is not generated again; restore it. "
            "To start afresh instead, delete the AWX, its database and its other Secrets",
        )

    def _old_database(self) -> Secret | None:
        survey, field = self._survey, "old_postgres_configuration_secret"
        name = survey.spec.old_postgres_configuration_secret or survey.default_secret_name(field)
        stored = self._stored or State()
        # Once the data is in, people delete the Secret and leave the field.
        has_data = stored.copied or stored.version or survey.status.image
        awaited = survey.spec.old_postgres_configuration_secret and not has_data
        if awaited and not survey.secret(name) and self._was_installed():
            self.missing_old_database, awaited = name, False
        found = self._existing(name, field) if awaited else survey.secret(name)
        return found and _check_connection(_checked(found, field, _CONNECTION), field)

    def _receptor_authority(self) -> Secret:
        instance = self._survey.instance
        name = instance.names.receptor_ca
        if found := self._survey.secret(name):
            old_keys = receptor.has_old_keys(found)
            return _checked(
                found, "receptor", receptor.OLD_AUTHORITY_KEYS if old_keys else ("tls.crt", "tls.key")
            )
        self._absent[name] = lambda: keys.receptor_authority(instance.name, keys.private_key())
        return Secret(name)

    def _work_signing(self) -> Secret:
        name = self._survey.instance.names.work_signing
        if found := self._survey.secret(name):
            return _checked(found, "receptor", ("work-private-key.pem", "work-public-key.pem"))
        self._absent[name] = lambda: keys.work_signing_pair(keys.private_key())
        return Secret(name)

    def _registry(self) -> Secret | None:
        """AWX runs without it, so its absence is only a warning."""
        try:
            return self._named("ee_pull_credentials_secret", "url", "username", "password")
        except Stalled as problem:
            self.warnings.append(warning(problem.finding.reason, problem.finding.message))
            return None

    def _certificates(self, field: str, key: str) -> Secret | None:
        found = self._named(field)
        if found and not found.data.get(key):
            self.warnings.append(
                warning(
                    "SecretInvalid",
                    f"Secret {found.name}, which {field} names, has no key {key} and is not used",
                )
            )
            return None
        return found

    def _settings_files(self) -> dict[str, bytes]:
        field, listed = "extra_settings_files", self._survey.spec.extra_settings_files
        contents = {}
        for file in listed.secrets:
            contents[file.key] = _checked(self._existing(file.name, field), field, [file.key]).data[file.key]
        for file in listed.configmaps:
            live = self._survey.live("ConfigMap", file.name) or {}
            data = {key: base64.b64decode(value) for key, value in live.get("binaryData", {}).items()}
            data |= {key: value.encode() for key, value in live.get("data", {}).items()}
            if file.key not in data:
                problem = f"has no key {file.key}" if live else "does not exist"
                raise Stalled(
                    "ConfigMapMissing",
                    f"ConfigMap {file.name}, which {field} names, {problem}; add it or change the field",
                )
            contents[file.key] = data[file.key]
        return contents


def _invalid(found: Secret, user: str, problem: str) -> Stalled:
    return Stalled("SecretInvalid", f"Secret {found.name}, for {user}, {problem}")


def _checked(found: Secret, user: str, required: Iterable[str]) -> Secret:
    for key in required:
        if found.key(key) not in found.data:
            raise _invalid(found, user, f"has no key {key}; add it")
        if user in (_KEY, _ADMIN, _WEBSOCKET) and not found.data[key]:
            raise _invalid(found, user, f"has an empty {key}; give it a value")
    read_as_text = () if user in (_KEY, "extra_settings_files") else (*required, *_OPTIONAL_TEXT)
    for key in read_as_text:
        try:
            is_text = "\0" not in found.text(key)
        except UnicodeDecodeError:
            is_text = False
        if not is_text:
            raise _invalid(
                found,
                user,
                f"has a value under {key} that is not UTF-8 text; was it encoded twice, or not at all?",
            )
    return found


def _check_connection(found: Secret, field: str) -> Secret:
    port, managed = found.word("port"), found.word("type") == "managed"
    # libpq also takes no port, or one for each of several hosts.
    ports = [port] if managed else [part for part in port.split(",") if part]
    if not all(
        part.isascii() and part.isdigit() and len(part) < 6 and 0 < int(part) < 65536 for part in ports
    ):
        raise _invalid(found, field, "has a port that is not a number from 1 to 65535")
    if found.word("sslmode", "prefer") not in _SSL_MODES:
        raise _invalid(found, field, f"has an sslmode other than {', '.join(_SSL_MODES)}")
    return found
