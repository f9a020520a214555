"""New passwords for the admin and the managed database, when an annotation asks for them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from awx_operator.core.changes import Change
from awx_operator.core.cluster import Cluster
from awx_operator.core.findings import Finding, warning
from awx_operator.instance import generated
from awx_operator.instance.situation import Situation
from awx_operator.manifests import keys
from awx_operator.spec.annotations import Rotatable

_ADMIN, _DATABASE = Rotatable.ADMIN_PASSWORD, Rotatable.DATABASE_PASSWORD


@dataclass(frozen=True)
class Passwords:
    """Only the Secret is written here. What follows is what follows any edit of it."""

    awx: Situation
    cluster: Cluster

    def admin_rotation(self) -> list[Change]:
        return self._rotation(_ADMIN)

    def database_rotation(self) -> list[Change]:
        return self._rotation(_DATABASE)

    def warnings(self) -> Iterator[Finding]:
        for what in (_ADMIN, _DATABASE):
            if self.awx.is_rotation_due(what) and (obstacle := self.obstacle(what)):
                cure = f"Change the password yourself, and remove the annotation {what.annotation}"
                yield warning("RotationSkipped", f"{obstacle}. {cure}")

    def _rotation(self, what: Rotatable) -> list[Change]:
        awx = self.awx
        if not awx.is_rotation_due(what) or self.obstacle(what):
            return []
        done = replace(awx.state, rotated=awx.state.rotated | {what: awx.request(what)})
        return [
            generated.setting(awx, self.secret(what), "password", keys.password()),
            done.save(awx.instance),
        ]

    def secret(self, what: Rotatable) -> str:
        return (self.awx.inputs.admin if what is _ADMIN else self.awx.inputs.database).name

    def obstacle(self, what: Rotatable) -> str:
        awx = self.awx
        if what is _DATABASE and not awx.inputs.managed_database:
            return "The database is external"
        if what is _DATABASE and not re.search(r"/postgresql-\d", awx.instance.images.postgres):
            return f"Image {awx.instance.images.postgres} is not known to take a new password as it starts"
        field = "admin_password_secret" if what is _ADMIN else "postgres_configuration_secret"
        return generated.why_not_writable(awx, field, self.secret(what), self.cluster)
