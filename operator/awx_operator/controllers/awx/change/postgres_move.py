"""Moving the managed database to the version that postgres_version asks for. The old claim is kept.

The old server is only read. One write makes the copy the database: the mark on the new claim.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from awx_operator.core.changes import Change, amend, apply, create, remove
from awx_operator.core.cluster import labelled
from awx_operator.core.findings import Finding, InvalidSpec, waiting, warning
from awx_operator.core.objects import Object, annotation, has_ended, is_terminating, manifest, name_of
from awx_operator.diagnosis.workloads import Diagnosis
from awx_operator.instance import generated
from awx_operator.instance.course import Purpose
from awx_operator.instance.ownership import check_own, is_labelled_as
from awx_operator.instance.phases import Changing
from awx_operator.instance.servers import IN_USE, SUPERSEDED, UNFINISHED
from awx_operator.instance.situation import Situation
from awx_operator.manifests import claims, postgres
from awx_operator.manifests.instance import LABEL, Instance, major_of
from awx_operator.manifests.parts import POSTGRES_MAJOR, checksum
from awx_operator.spec.values import amount

_CLAIM = "PersistentVolumeClaim"


@dataclass(frozen=True)
class PostgresMove:
    awx: Situation
    diagnosis: Diagnosis

    @property
    def target(self) -> Instance | None:
        return self.awx.on_next_postgres if self.awx.inputs.managed_database else None

    @property
    def wanted_major(self) -> int:
        return self.target.postgres_major if self.target else 0

    @property
    def attempt(self) -> str:
        """Names this change. What another one has copied is out of date, since AWX has run in between."""
        course = self.awx.state.change
        is_on = course.purpose is Purpose.POSTGRES and course.phase is not Changing.RESUMING
        return checksum(course.began, course.wish) if is_on else ""

    def check_image(self) -> None:
        """Raises Stalled."""
        own, wanted = self.awx.instance.own_postgres_image, self.wanted_major
        if (
            own
            and wanted
            and (major_of(own) not in (None, wanted) or own == self.awx.instance.images.postgres)
        ):
            raise InvalidSpec(
                "postgres_image",
                f"postgres_version asks for {wanted}, and {own} is not that version; name an image of "
                f"PostgreSQL {wanted}, or remove postgres_image and postgres_image_version",
            )

    def warnings(self) -> Iterator[Finding]:
        awx, instance, wanted = self.awx, self.awx.instance, self.awx.asked.postgres_version
        if not awx.inputs.managed_database or self.target:
            return
        running = awx.server_major or instance.postgres_major
        if wanted and wanted != running:
            problem = f"postgres_version: the database is PostgreSQL {running}, and stays so"
            cure = "data only moves to a higher version, so ask for that or remove the field"
            yield warning("PostgresUnchanged", f"{problem}; {cure}")
        if instance.kept_postgres_image:
            problem = f"postgres_image: {instance.own_postgres_image} is not PostgreSQL {running}"
            yield warning("PostgresUnchanged", f"{problem}, so it is not used; change it or postgres_version")

    def preparing(self) -> list[Change]:
        """Raises Stalled. Until the switch its Service has another name, so AWX cannot reach the server."""
        awx, target = self.awx, self.target
        assert target
        if self._leftover:
            return []
        body = self._claim_spec(target)
        labels = target.member_labels | postgres.selector(target)
        claim = manifest(_CLAIM, target.names.database_claim, labels, {UNFINISHED: self.attempt}, spec=body)
        server = [
            apply(postgres.service(target, target.names.next_database)),
            apply(postgres.stateful_set(target, awx.inputs, body, None)),
        ]
        check_own(
            server,
            awx.resource,
            self.diagnosis.cluster,
            lambda live, wanted: is_labelled_as(live, wanted["metadata"]["labels"]),
        )
        return [create(claim, owned=False), *server]

    def findings(self) -> list[Finding]:
        """Why the new server cannot take the data yet."""
        assert self.target
        if leftover := self._leftover:
            return [waiting("StartingDatabase", f"Waiting for {leftover} of an earlier try to go")]
        name = self.target.names.database
        return self.diagnosis.workload(
            "StatefulSet", name, self.awx.live("StatefulSet", name), "StartingDatabase"
        )

    def switching(self) -> list[Change]:
        assert self.target
        old, new = self.awx.database_claim, self.awx.live(_CLAIM, self.target.names.database_claim)
        return [self._marking(new, self.target, old["metadata"]["uid"] if old else "new")] if new else []

    def renaming_host(self) -> list[Change]:
        """A Secret that is the user's keeps working too, through the old Service."""
        awx, names, secret = self.awx, self.awx.instance.names, self.awx.inputs.database
        field = "postgres_configuration_secret"
        if not names.major_at(secret.word("host")) or generated.why_not_writable(
            awx, field, secret.name, self.diagnosis.cluster
        ):
            return []
        host = names.database + secret.word("host").removeprefix(awx.inputs.database_service)
        return [generated.setting(awx, secret.name, "host", host.encode())]

    @property
    def old_pod(self) -> str:
        """One of an older server that has not been told to end."""
        names = self.awx.instance.names.by_postgres_major
        pods = (
            pod
            for major, server in self.awx.servers.items()
            if annotation(server.claim, SUPERSEDED) or self._is_source(server.claim)
            for pod in self._pods(names[major].database_label)
        )
        return next((name_of(pod) for pod in pods if not is_terminating(pod)), "")

    def tidying(self) -> list[Change]:
        """Marks the claims, and removes the server that was left, or what a try has left of a new one."""
        awx, instance, changes = self.awx, self.awx.instance, []
        if not awx.inputs.managed_database:
            return []
        current, claim = instance.postgres_major, awx.database_claim
        if claim and current != POSTGRES_MAJOR and not annotation(claim, IN_USE):
            changes.append(self._marking(claim, instance, "new"))
        for major, server in awx.servers.items():
            if server.claim and self._is_source(server.claim):
                changes.append(amend(server.claim, metadata={"annotations": {SUPERSEDED: str(current)}}))
            is_left = major < current and (
                annotation(server.claim, SUPERSEDED) or self._is_source(server.claim)
            )
            is_abandoned = major > current and not self._is_prepared(major)
            if server.stateful_set and (is_left or is_abandoned):
                changes.append(remove(server.stateful_set))
            # Only after its StatefulSet, which would make it again.
            elif is_abandoned and server.claim and annotation(server.claim, UNFINISHED):
                changes.append(remove(server.claim))
        service = awx.own("Service", instance.names.next_database)
        return [*changes, *([remove(service)] if service and not self.attempt else [])]

    def _is_source(self, claim: Object | None) -> bool:
        return bool(claim and claim["metadata"]["uid"] == annotation(self.awx.database_claim, IN_USE))

    def _is_prepared(self, major: int) -> bool:
        """For the change that is under way. A claim that somebody made for it by hand has no mark."""
        is_target = self.attempt and major == self.awx.state.change.postgres
        return bool(is_target and annotation(self.awx.servers[major].claim, UNFINISHED) in ("", self.attempt))

    @property
    def _leftover(self) -> str:
        server = self.awx.servers[self.wanted_major]
        is_stale = not self._is_prepared(self.wanted_major)
        found = (item for item in (server.stateful_set, server.claim) if item)
        return next(
            (f"{item['kind']} {name_of(item)}" for item in found if is_stale or is_terminating(item)), ""
        )

    def _pods(self, database_label: str) -> list[Object]:
        found = self.diagnosis.cluster.read([labelled("Pod", {f"{LABEL}instance": database_label})])[0]
        return [pod for pod in found if not has_ended(pod)]

    def _claim_spec(self, target: Instance) -> Object:
        """No smaller than the old claim, which may have been grown by hand."""
        body, old = claims.database_claim_spec(target), self.awx.database_claim
        sizes = [item["resources"]["requests"]["storage"] for item in (body, *([old["spec"]] if old else []))]
        body["resources"]["requests"]["storage"] = max(sizes, key=amount)
        return body

    @staticmethod
    def _marking(claim: Object, instance: Instance, source: str) -> Change:
        """With the labels by which a claim that was made by hand is known from then on."""
        marks = {"labels": postgres.selector(instance), "annotations": {IN_USE: source, UNFINISHED: None}}
        return amend(claim, metadata=marks)
