"""What the spec, the Secrets and the annotations ask for that would disturb running jobs."""

from dataclasses import dataclass
from functools import cached_property

from awx_operator.controllers.awx.objects import Objects
from awx_operator.controllers.awx.passwords import Passwords
from awx_operator.core.changes import Change, written_by_upstream
from awx_operator.core.cluster import ClusterForWork
from awx_operator.core.objects import Object
from awx_operator.instance.situation import Situation
from awx_operator.manifests.settings import credential_files


@dataclass(frozen=True)
class Needs:
    awx: Situation
    objects: Objects
    passwords: Passwords
    cluster: ClusterForWork

    @property
    def upgrade(self) -> bool:
        """A database of which no image is on record is new or restored, and has nothing to go back to."""
        return self.awx.state.migrated not in ("", self.awx.instance.images.awx)

    @property
    def task_restart(self) -> bool:
        live = self.awx.task_deployment
        if not live or not live["spec"].get("replicas"):
            return False
        if written_by_upstream(live) or self.awx.unsplit_deployment:
            return True
        wanted = self._foreseen.get("Deployment", live)["spec"]
        fewer = wanted.get("replicas", live["spec"]["replicas"]) < live["spec"]["replicas"]
        return bool(fewer or wanted["template"] != live["spec"]["template"])

    @property
    def database_restart(self) -> bool:
        """One that is down has no job to lose."""
        live = self._running_database
        if not live:
            return False
        wanted = self._foreseen.get("StatefulSet", live)["spec"]
        return bool(wanted["template"] != live["spec"]["template"] or self.passwords.database_rotation())

    @property
    def other_login(self) -> bool:
        """Than the one with which the running pods reach the database."""
        awx = self.awx
        live = awx.secret(awx.instance.names.credentials)
        return (
            not live
            or live.text("credentials.py") != credential_files(awx.instance, awx.inputs)["credentials.py"]
        )

    @property
    def _running_database(self) -> Object | None:
        live = self.awx.database if self.awx.inputs.managed_database else None
        return live if live and live.get("status", {}).get("readyReplicas") else None

    @cached_property
    def _foreseen(self) -> dict[str, Object]:
        """Only the API server knows whether two templates are the same, since it fills in and rewrites."""
        changes: list[Change] = self.objects.storage.stateful_set() if self._running_database else []
        live = self.awx.own("Deployment", self.awx.instance.names.task)
        # A dry run cannot take upstream's fields over.
        if live and not written_by_upstream(live):
            changes = [*changes, self.objects.task]
        return {item["kind"]: item for item in self.cluster.foresee(changes)}
