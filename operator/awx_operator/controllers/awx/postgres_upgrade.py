"""Moving a managed database from PostgreSQL 13 or 12 to today's version. The old claim is never deleted."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from awx_operator.core.changes import Change, amend, create, remove
from awx_operator.core.cluster import read_one
from awx_operator.core.findings import Finding, InvalidSpec, stalled, waiting, warning
from awx_operator.core.objects import Object
from awx_operator.diagnosis.workloads import Diagnosis, is_rolled_out
from awx_operator.instance.phases import (
    POSTGRES_UPGRADE,
    UpgradeEvent,
    Upgrading,
)
from awx_operator.instance.situation import Situation
from awx_operator.manifests.instance import major_of
from awx_operator.manifests.older_postgres import OlderPostgres
from awx_operator.manifests.postgres import OLDEST_MAJOR


def _image_of(server: Object) -> str:
    return str(server["spec"]["template"]["spec"]["containers"][0]["image"])


@dataclass(frozen=True)
class PostgresUpgrade:
    awx: Situation
    diagnosis: Diagnosis

    @cached_property
    def older(self) -> OlderPostgres | None:
        """The one that the Secret names, else the newest of which a server or a claim is left."""
        if not self.awx.inputs.managed_database:
            return None
        left = [
            older
            for older in OlderPostgres.all(self.awx.instance)
            if self._server(older) or self.awx.older_claim(older)
        ]
        return next(
            (older for older in left if older.name == self.awx.inputs.database_service),
            next(iter(left), None),
        )

    @property
    def old_is_in_use(self) -> bool:
        return bool(self.older and self.awx.inputs.database_service == self.older.name)

    @cached_property
    def phase(self) -> Upgrading:
        recorded = self.awx.state.upgrade
        if self.older is None:
            return POSTGRES_UPGRADE.after(recorded, UpgradeEvent.OLDER_GONE)
        return POSTGRES_UPGRADE.after(recorded, UpgradeEvent.OLDER_NEEDED) if self._needs_older else recorded

    @property
    def _needs_older(self) -> bool:
        assert self.older
        awx = self.awx
        # A restore fills whichever database the Secret names, and an upgrade can follow it.
        if awx.is_held or awx.frozen or awx.spec.idle_deployment:
            return False
        if self.old_is_in_use or awx.state.upgrade or awx.state.restored:
            return self.old_is_in_use
        server, web = self._server(self.older), awx.live("Deployment", awx.instance.names.web)
        # Upstream stops AWX and edits the Secret first, and deletes the old server last.
        cut_short = server and server["spec"]["replicas"] and not (web and web["spec"]["replicas"])
        return bool(cut_short or not (awx.database or awx.database_claim))

    @property
    def is_under_way(self) -> bool:
        return self.phase in (Upgrading.COPYING, Upgrading.COPIED)

    @property
    def can_copy(self) -> bool:
        return not self._obstacles()

    def older_server(self) -> list[Change]:
        if self.phase != Upgrading.COPYING or not self.older:
            return []
        older, server = self.older, self._server(self.older)
        if server is None:
            return [create(older.service(older.selector)), create(older.stateful_set())]
        service = older.service(server["spec"]["selector"]["matchLabels"])
        return [create(service), amend(server, spec={"replicas": 1})]

    @property
    def can_finish(self) -> bool:
        return not self.old_is_in_use or self._may_write_secret

    def finish(self) -> list[Change]:
        assert self.older
        host = base64.b64encode(self.awx.instance.names.database.encode()).decode()
        secret = self.awx.live("Secret", self.awx.inputs.database.name)
        changes = [amend(secret, data={"host": host})] if secret and self.old_is_in_use else []
        if server := self._server(self.older):
            service = read_one(self.diagnosis.cluster, "Service", self.older.name)
            changes += map(remove, filter(None, [service, server]))
        return changes

    def check_image(self) -> None:
        """Raises Stalled if the managed server cannot work in postgres_image."""
        awx, image = self.awx, self.awx.instance.images.postgres
        if not awx.inputs.managed_database:
            return
        wanted, server = major_of(image), awx.database
        is_old = wanted is not None and wanted < OLDEST_MAJOR
        older = self.older and self.phase == Upgrading.COPYING and self._server(self.older)
        if (self.phase == Upgrading.COPYING and is_old) or (older and _image_of(older) == image):
            problem = f"{image} is not PostgreSQL {awx.instance.postgres_major}, into which the data is to go"
        elif not server and is_old and awx.instance.needs_recent_postgres and not awx.database_claim:
            problem = f"{image} is PostgreSQL {wanted}, on which this AWX leaves every job pending"
        elif (
            server and is_rolled_out(server) and wanted and major_of(_image_of(server)) not in (None, wanted)
        ):
            raise InvalidSpec(
                "postgres_image",
                f"{image} is PostgreSQL {wanted}, which cannot open the data of {_image_of(server)}; "
                "change it back. To move to a newer version, set postgres_version too",
            )
        else:
            return
        cure = f"remove it and postgres_image_version, or name a {self.awx.instance.postgres_major}"
        raise InvalidSpec("postgres_image", f"{problem}; {cure}")

    def findings(self) -> list[Finding]:
        if self.phase == Upgrading.COPYING:
            return self._obstacles()
        new, secret = self.awx.instance.names.database, self.awx.inputs.database.name
        cure = f"set host in Secret {secret} to {new}, and AWX starts"
        return [
            stalled(
                "SecretInvalid", f"The data is now in PostgreSQL {self.awx.instance.postgres_major}; {cure}"
            )
        ]

    def warnings(self) -> Iterator[Finding]:
        if self.older and self._server(self.older) and not self.is_under_way and not self.old_is_in_use:
            problem = f"StatefulSet {self.older.name} is an older PostgreSQL that AWX no longer uses"
            yield warning("OlderDatabaseLeft", f"{problem}; check that its data was moved, then delete it")

    @property
    def _may_write_secret(self) -> bool:
        awx, name = self.awx, self.awx.inputs.database.name
        owners = (awx.live("Secret", name) or {}).get("metadata", {}).get("ownerReferences", [])
        is_generated = name == awx.default_secret_name("postgres_configuration_secret")
        return (
            is_generated
            and all(owner["kind"] == "AWX" for owner in owners)
            and awx.status.upgradedPostgresVersion != str(awx.instance.postgres_major)
        )

    def _server(self, older: OlderPostgres) -> Object | None:
        return self.awx.older_server(older)

    def _obstacles(self) -> list[Finding]:
        assert self.older
        server = self._server(self.older)
        if not is_rolled_out(server) or not (server and server["spec"]["replicas"]):
            return self.diagnosis.workload("StatefulSet", self.older.name, server, "UpgradingDatabase") or [
                waiting("UpgradingDatabase", f"Waiting for StatefulSet {self.older.name} to start")
            ]
        if user := self.diagnosis.database_user(self.awx.instance, []):
            return [waiting("UpgradingDatabase", f"Waiting for {user} to end")]
        return []
