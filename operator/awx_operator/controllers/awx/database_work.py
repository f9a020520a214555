"""The work done inside the database, in its order: upgrade or copy an old one, check, migrate, initialise."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

from awx_operator.controllers.awx.database_check import DatabaseCheck
from awx_operator.controllers.awx.postgres_upgrade import PostgresUpgrade
from awx_operator.controllers.awx.schema_lock import SCHEMA_WORK, SchemaLock
from awx_operator.core.changes import Change
from awx_operator.core.findings import Finding, warning
from awx_operator.core.objects import Object
from awx_operator.diagnosis.evidence import age_of
from awx_operator.diagnosis.workloads import Diagnosis, is_rolled_out, without_advice
from awx_operator.instance.phases import (
    POSTGRES_UPGRADE,
    Changing,
    UpgradeEvent,
    Upgrading,
)
from awx_operator.instance.secret_key import digest_of
from awx_operator.instance.situation import Situation
from awx_operator.instance.state import State
from awx_operator.manifests.inputs import Secret
from awx_operator.manifests.instance import Instance, image_tag, release
from awx_operator.manifests.jobs import Jobs
from awx_operator.manifests.parts import checksum
from awx_operator.workflow.hooks import Hook, Point
from awx_operator.workflow.job_series import JobSeries, is_retired, purpose_of, retire
from awx_operator.workflow.steps import StepResult


@dataclass(frozen=True)
class DatabaseWork:
    """A Job's success is recorded in the state, and the record is cleared before a Job starts."""

    awx: Situation
    diagnosis: Diagnosis
    upgrade: PostgresUpgrade
    lock: SchemaLock
    is_hooked: bool = False

    @property
    def is_migrated(self) -> bool:
        return self.awx.state.migrated == self.awx.instance.images.awx

    @property
    def is_fit_for_pods(self) -> bool:
        return self.is_migrated and not self.check.is_due

    @property
    def is_initialised(self) -> bool:
        is_recorded = self.awx.state.initialised == self.awx.initialisation_checksum(self.awx.inputs)
        return is_recorded and not self.awx.has_new_admin_password

    @property
    def is_migrating(self) -> bool:
        return any(map(self.diagnosis.is_working, self.awx.migration_jobs))

    @property
    def awaits_hook(self) -> bool:
        return self.is_hooked and not self.is_migrated and bool(self._hook(self._migration(self.awx.state)))

    def migration_failure(self, longest_start: timedelta) -> str:
        """While the database is out of reach there is no way back either, so that is no failure."""
        migration = self._migration(self.awx.state)
        job = migration.current
        if not job or migration.complete or self.diagnosis.is_working(job):
            return ""
        finding = migration.findings("Migrating", "not starting")[0]
        has_failed = migration.has_failed or age_of(job) > longest_start
        return without_advice(finding) if has_failed and finding.reason != "DatabaseUnreachable" else ""

    def reencryption(self, key: Secret) -> JobSeries:
        return self._series(self._jobs.reencryption(), digest_of(key))

    def move(self, target: Instance, attempt: str) -> JobSeries:
        claim = self.awx.live("PersistentVolumeClaim", target.names.database_claim)
        return self._series(
            self._jobs.move(target, attempt), attempt, claim["metadata"]["uid"] if claim else ""
        )

    def ending_move(self) -> list[Change]:
        return [retire(job) for job in self.awx.jobs if purpose_of(job) == "upgrade" and not is_retired(job)]

    def server_findings(self) -> list[Finding]:
        if not self.awx.inputs.managed_database:
            return []
        return self.diagnosis.workload(
            "StatefulSet", self.awx.instance.names.database, self.awx.database, "StartingDatabase"
        )

    def warnings(self) -> Iterator[Finding]:
        old, state = self.awx.inputs.old_database, self.awx.state
        if (state.copied or self._wants_copy(state)) and self.awx.secrets.key_is_new:
            name = self.awx.inputs.secret_key.name
            problem = f"Secret {name} is generated, so credentials in the old database cannot be decrypted"
            yield warning("SecretMissing", f"{problem}; put the old key in it")
        if old and not state.copied and not self._wants_copy(state):
            message = (
                f"The database of Secret {old.name} is not copied, since this instance has data of its own"
            )
            yield warning("CopySkipped", message)

    def advance(self, *, may_migrate: bool, is_next: bool) -> StepResult:
        """Records the work that has ended, and starts the next. `is_next`: an upgrade is about to begin."""
        state, image = self._state_for_build(), self.awx.instance.images.awx
        if self.upgrade.is_under_way and not self.awx.is_held:
            return self._advance_upgrade()
        if not self._is_reachable or state.change.phase is Changing.ROLLING_BACK:
            return self._resting(state)
        if state.migrated != image and self._wants_copy(state):
            assert self.awx.inputs.old_database
            if not (copy := self._copy()).complete:
                if (newer := self._unreadable_major(copy)) and newer != state.old_server:
                    return StepResult([replace(state, old_server=newer).save(self.awx.instance)], again=True)
                return self.under_lock(copy)
            state = replace(state, copied=self.awx.inputs.old_database.name)
        checked, checks = self.check.advance(state)
        if not checked or image in (checked.migrated, self.awx.state.migrated):
            return self._resting(checked or state, *checks)
        migration = self._migration(checked)
        if migration.complete:
            done = replace(checked, migrated=image, version=self._version(migration))
            return self._resting(done, *checks, migration.close())
        is_next = is_next or (may_migrate and not migration.current and not self.lock.findings())
        if self.is_hooked and is_next and (hook := self._hook(migration)):
            return replace(self._resting(checked, *checks), hook=hook)
        if not may_migrate:
            return self._resting(checked, *checks)
        # While it waits for the lock, the schema is still whole.
        state = replace(checked, migrated="") if self.lock.admits_work or migration.current else checked
        return self.under_lock(migration, *self._saving(state), *checks)

    def _resting(self, state: State, *changes: Change) -> StepResult:
        return StepResult([*self._saving(state), *changes, *self.lock.releasing()])

    def under_lock(self, series: JobSeries, *first: Change) -> StepResult:
        if series.has_failed:
            return StepResult([*first, *series.changes(), *self.lock.releasing()])
        if self.lock.admits_work:
            return StepResult([*first, *series.changes()])
        asking = self.lock.asking()
        return StepResult([*first, *asking], again=bool(asking))

    def _hook(self, migration: JobSeries) -> Hook | None:
        awx = self.awx
        latest = awx.live("AWX", awx.instance.name) or awx.resource
        facts = {
            "awx": awx.instance.name,
            "image": awx.instance.images.awx,
            "previous_version": awx.state.version,
        }
        return Hook.once_for(migration.goal, Point.BEFORE_MIGRATION, latest, **facts)

    def series_findings(self, series: JobSeries, reason: str, activity: str) -> list[Finding]:
        return (not series.current and self.lock.findings()) or series.findings(reason, activity)

    def migration_findings(self) -> list[Finding]:
        return [*self.check.key_findings(), *self._schema_findings()]

    def _schema_findings(self) -> list[Finding]:
        if self.upgrade.is_under_way:
            obstacles = [*self.server_findings(), *self.upgrade.findings()]
            return obstacles or self.series_findings(
                self._upgrade(),
                "UpgradingDatabase",
                f"copying the data to PostgreSQL {self.awx.instance.postgres_major}",
            )
        if self.is_fit_for_pods:
            return []
        if starting := self.server_findings():
            return starting
        if not self.is_migrated and self._wants_copy(self.awx.state):
            return self.series_findings(self._copy(), "CopyingDatabase", "copying the old database")
        if checking := self.check.findings():
            return checking
        migration = self._migration(self.awx.state)
        findings = self.series_findings(migration, "Migrating", "migrating the database")
        if migration.current and findings[0].severity == "waiting":
            return self.diagnosis.stuck(migration.current, findings[0]) or findings
        return findings

    def initialisation(self) -> tuple[State, list[Change]]:
        """The state to record first, and the changes to Jobs."""
        state = self.awx.state
        if self.is_initialised or not self.is_fit_for_pods or not self._is_reachable:
            return state, []
        series = self._initialisation()
        if series.complete:
            done = self.awx.initialisation_checksum(self.awx.inputs)
            state = replace(state, password=self.awx.admin_password_mark or state.password)
            return replace(state, initialised=done, admin=self.awx.spec.admin_user), [series.close()]
        return replace(state, initialised=""), series.changes()

    def initialisation_findings(self) -> list[Finding]:
        if self.is_initialised:
            return []
        return self._initialisation().findings(
            "Initialising", "setting up the admin and the execution environments"
        )

    @property
    def server_runs(self) -> bool:
        return not self.awx.inputs.managed_database or is_rolled_out(self.awx.database)

    @property
    def _is_reachable(self) -> bool:
        return self.server_runs and not self.awx.is_held and not self.upgrade.is_under_way

    @cached_property
    def check(self) -> DatabaseCheck:
        return DatabaseCheck(self.awx, self.diagnosis)

    def _saving(self, state: State) -> list[Change]:
        return [state.save(self.awx.instance)] if state != self.awx.state else []

    def _advance_upgrade(self) -> StepResult:
        instance, upgrade, changes = self.awx.instance, self.upgrade, []
        state = replace(self.awx.state, upgrade=upgrade.phase)
        if upgrade.phase == Upgrading.COPYING:
            if not self.server_runs or not upgrade.can_copy:
                return StepResult(self.lock.releasing())
            if not (copy := self._upgrade()).complete:
                return self.under_lock(copy)
            state = replace(state, upgrade=POSTGRES_UPGRADE.after(state.upgrade, UpgradeEvent.COPY_ENDED))
            changes = [state.save(instance), copy.close()]
        if upgrade.can_finish:
            state = replace(state, upgrade=POSTGRES_UPGRADE.after(state.upgrade, UpgradeEvent.OLDER_GONE))
            changes += [*upgrade.finish(), state.save(instance)]
        return StepResult([*changes, *self.lock.releasing()])

    def _upgrade(self) -> JobSeries:
        assert self.upgrade.older
        job = self._jobs.upgrade(self.upgrade.older.name)
        return self._series(job, "upgrade")

    def _wants_copy(self, state: State) -> bool:
        has_data = state.copied or state.version or state.admin or state.restored or state.upgrade
        return bool(self.awx.inputs.old_database and not has_data)

    @cached_property
    def _jobs(self) -> Jobs:
        return Jobs(self.awx.instance, self.awx.inputs)

    def _series(self, wanted: Object, *goal: str) -> JobSeries:
        awx, purpose = self.awx, purpose_of(wanted)
        if purpose in SCHEMA_WORK:
            existing = [
                job for job in awx.jobs if purpose_of(job) in SCHEMA_WORK or job in awx.migration_jobs
            ]
        else:
            existing = [job for job in awx.jobs if purpose_of(job) == purpose]
        place = (awx.resource["metadata"]["uid"], awx.state.database, awx.state.volume, awx.state.restored)
        return JobSeries(wanted, checksum(place, goal), existing, self.diagnosis)

    def _copy(self) -> JobSeries:
        assert self.awx.inputs.old_database
        major = self.awx.state.old_server
        return self._series(
            self._jobs.copy(self.awx.inputs.old_database, int(major) if major.isdecimal() else 0)
        )

    @staticmethod
    def _unreadable_major(copy: JobSeries) -> str:
        """As copy-database.sh words it. Only a Job can ask the old server for its version."""
        said = copy.findings("CopyingDatabase", "")[0].message if copy.has_failed else ""
        found = re.search(r"The old server is PostgreSQL (\d\d), which pg_dump", said)
        return found[1] if found else ""

    def _migration(self, state: State) -> JobSeries:
        job = self._jobs.migration(
            needs_unused_database=self.awx.key.awaits_unused_database and not state.has_data
        )
        return self._series(job, self.awx.instance.images.awx, state.build)

    def _initialisation(self) -> JobSeries:
        awx = self.awx
        job = self._jobs.initialisation(
            create_admin=awx.state.admin != awx.spec.admin_user, set_password=awx.has_new_admin_password
        )
        password = [awx.admin_password_mark] if awx.has_new_admin_password else []
        return self._series(job, awx.initialisation_checksum(awx.inputs), *password)

    def _version(self, migration: JobSeries) -> str:
        """What the Job's pod said as it ended, where the node passes that on; else the tag."""
        for pod in self.diagnosis.pods(migration.current) if migration.current else []:
            for status in pod.get("status", {}).get("containerStatuses", []):
                said = status.get("state", {}).get("terminated", {}).get("message", "").strip()
                if re.fullmatch(r"\d+\.\d[\w.+-]{0,60}", said):
                    return str(said)
        return image_tag(self.awx.instance.images.awx)

    def _state_for_build(self) -> State:
        """A tag such as `latest` can bring new code under an old name, which then waits for its schema."""
        state, image = self.awx.state, self.awx.instance.images.awx
        task = self.awx.live("Deployment", self.awx.instance.names.task)
        if state.migrated not in ("", image):
            return replace(state, build="")
        if "@" in image or release(image_tag(image)) or task is None or (state.build and is_rolled_out(task)):
            return state
        builds = [
            status
            for pod in self.diagnosis.pods(task)
            if any(container["image"] == image for container in pod["spec"]["containers"])
            for status in pod.get("status", {}).get("initContainerStatuses", [])
            if status["name"] == "init-database" and status.get("imageID")
        ]
        if builds and not state.build:
            return replace(state, build=builds[-1]["imageID"])
        if builds and "running" in builds[0].get("state", {}) and builds[0]["imageID"] != state.build:
            # From here on it is an upgrade like any other, from the build that has run so far.
            return replace(state, migrated=state.build.rpartition("://")[2], build="")
        return state
