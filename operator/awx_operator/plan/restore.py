"""The steps of the restore role. A step may raise Stalled.

A restore checks, stops AWX, loads, and switches. What it leaves, the installer settles: see plan/turn.py.
"""

from dataclasses import asdict
from datetime import UTC, datetime
from functools import cached_property

from awx_operator.findings import Finding, InvalidSpec, Stalled, stalled, waiting
from awx_operator.manifests.backup_files import Manifest, Saved, Snapshot
from awx_operator.manifests.operation_jobs import OFFER_CONTAINER, OFFER_PATH, OPERATION_LABEL, Place
from awx_operator.manifests.parts import checksum, manifest, present, secret
from awx_operator.plan import preflight, restore_checks
from awx_operator.plan.cluster import (
    ClusterWithExec,
    annotation,
    condition,
    create,
    delete,
    name_of,
    patch,
    read_one,
    replacing,
)
from awx_operator.plan.diagnosis import is_rolled_out
from awx_operator.plan.job_series import JobSeries, retire
from awx_operator.plan.operation import Operation, secret_values, timestamp, trouble_of
from awx_operator.plan.restoration import Restoration
from awx_operator.plan.restore_checks import DumpFacts
from awx_operator.plan.situation import Situation
from awx_operator.plan.survey import has_usable_name
from awx_operator.plan.turn import (
    AWAITS_ANNOTATION,
    LOADING,
    RESTORED_ANNOTATION,
    STOPPING,
    SWITCHED,
    SWITCHING,
    UNDOING,
    Turn,
    kept_name,
)
from awx_operator.spec.backup import BackupSpec, RestoreSpec, RestoreStatus, folder_path
from awx_operator.spec.base import Object
from awx_operator.spec.parse import parse_spec

_FILES = ("awx_object", "secrets.yml", "manifest.yml", "dump.txt")
_SOURCE_FIELDS = ("deployment_name", "backup_name", "backup_pvc", "backup_dir", "s3", "postgres_skip_data")
# On an AWX that awaits its restore: a checksum of the spec that it was given, so that a user's edit stays.
_GIVEN_ANNOTATION = "awx.ansible.com/restored-spec"
_SOURCE_ANNOTATION = "awx.ansible.com/source"


class Restore(Operation):
    kind = "AWXRestore"
    _cluster: ClusterWithExec

    def conclusion(self) -> list[Object]:
        """Asks nothing of the spec, so that the instance is handed back whatever is wrong with that."""
        turn = self._own_turn
        if self._result:
            record = [] if self._is_recorded else [self._recording(status=self._result)]
            return [*record, *([turn.enter(SWITCHED)] if turn else []), *self._tidying()]
        if self._failure or (turn and turn.source != self._source):
            return [*([turn.enter(UNDOING)] if turn else []), *self._tidying()]
        return []

    def is_finished(self) -> bool:
        return bool(self._result)

    def status(self) -> Object:
        return self._result | {"progress": None if self._result else self._progress()}

    def result_findings(self) -> list[Finding]:
        undoing = self._own_turn and self._own_turn.phase == UNDOING
        if not self._failure:
            return (
                [waiting("Undoing", "Waiting for what an earlier try began to be undone")] if undoing else []
            )
        state = "is being put back as it was" if undoing else "is as it was"
        advice = "to try again, change or recreate this resource"
        message = f"{self._failure['message']}. The database {state}; {advice}"
        return [stalled(self._failure["reason"], message)]

    def input_findings(self) -> list[Finding]:
        spec, warnings = self._parsed
        if not has_usable_name({"metadata": {"name": spec.deployment_name}}):
            raise InvalidSpec(
                "deployment_name", "an AWX's name needs a letter first, no dots and at most 63 characters"
            )
        self._check_claim_namespace()
        if not self._files and (unfinished := self._unfinished_backup()):
            return [*warnings, unfinished]
        if self._place.claim and not self._own_turn and not self._claim(self._place.claim):
            raise self._missing_claim(self._place.claim)
        self._check_s3_secret(self._place.s3)
        return warnings

    def check(self) -> list[Object]:
        if self._files:
            return [retire(job) for job in self._jobs_for("check")]
        series = self._check
        pod = series.current and self._diagnosis.pod_running(series.current, OFFER_CONTAINER)
        if not pod:
            return series.changes()
        files = {
            name: self._cluster.exec_output(pod, OFFER_CONTAINER, ["cat", f"{OFFER_PATH}/{name}"])
            for name in _FILES
        }
        kept = secret(
            self._files_name, self._labels, files | {"place": self._place.model_dump_json().encode()}
        )
        kept["metadata"]["annotations"] = {_SOURCE_ANNOTATION: self._source}
        return [delete("Secret", self._files_name), create(kept), *map(retire, self._jobs_for("check"))]

    def check_findings(self) -> list[Finding]:
        if not self._files:
            return self._check.findings("CheckingBackup", "checking the backup")
        plan, awx = self._plan, self._outlook
        if self._spec.postgres_skip_data and awx.inputs.managed_database:
            raise InvalidSpec("postgres_skip_data", "only an external database can be left alone")
        restore_checks.check_version(awx, Manifest.read(self._files), self._dump)
        if not self._spec.ignore_key_mismatch:
            restore_checks.check_key(awx.inputs.secret_key, self._dump)
        if not self._spec.postgres_skip_data:
            restore_checks.check_database_is_own(awx.inputs.database, plan.other_instances, self._cluster)
        return [*awx.spec_warnings, *plan.warnings()]

    def trial(self) -> list[Object]:
        """What the switch will write, for a dry run."""
        if self._own_turn:
            return []
        return [*self._target(), *self._plan.switch(), patch("AWX", self._awx_name, spec=self._spec_patch())]

    def target(self) -> list[Object]:
        return [*self._target(), *self._taking_turn(phase=STOPPING, source=self._source)]

    def new_spec(self) -> list[Object]:
        """An AWX that has never run takes a corrected spec at once."""
        if not self._own_turn or self._plan.in_place or not (changes := self._spec_patch()):
            return []
        return [patch("AWX", self._awx_name, metadata={"annotations": self._awaiting}, spec=changes)]

    def stop_findings(self) -> list[Finding]:
        turn = self._own_turn
        if not turn or turn.phase != STOPPING or not (obstacle := self._obstacle(turn)):
            return []
        trouble = self._awx_resource and trouble_of(self._awx_resource)
        return [*([trouble] if trouble else []), waiting("StoppingAWX", f"Waiting for {obstacle}")]

    def load(self) -> list[Object]:
        turn = self._own_turn
        if (
            not turn
            or turn.phase not in (STOPPING, LOADING)
            or (turn.phase == STOPPING and self._obstacle(turn))
        ):
            return []
        if self._spec.postgres_skip_data or self._load.complete:
            return [*self._keeping(), turn.enter(SWITCHING)]
        failure = self._load_findings()[0] if self._load.has_failed else None
        # While the database is out of reach there is no way back either, so the load waits for it.
        if failure and failure.reason != "DatabaseUnreachable":
            cause = failure.message.removesuffix("; it is tried again by itself").partition(". See `kubectl")[
                0
            ]
            record = asdict(failure) | {"message": cause, "generation": self._generation}
            return [self._recording(failure=record), turn.enter(UNDOING), *self._tidying()]
        return [turn.enter(LOADING, schema=self._dump.schema), *self._load.changes()]

    def load_findings(self) -> list[Finding]:
        if self._own_turn and self._own_turn.phase == SWITCHING:
            return []
        return self.result_findings() or self.turn_findings() or self.stop_findings() or self._load_findings()

    def switch(self) -> list[Object]:
        if not self._own_turn or self._own_turn.phase != SWITCHING:
            return []
        marks = {RESTORED_ANNOTATION: self._uid, AWAITS_ANNOTATION: None, _GIVEN_ANNOTATION: None}
        awx = patch("AWX", self._awx_name, metadata={"annotations": marks}, spec=self._spec_patch())
        return [*self._plan.switch(), awx]

    @cached_property
    def _parsed(self) -> tuple[RestoreSpec, list[Finding]]:
        spec, warnings = parse_spec(
            RestoreSpec, self._resource | {"spec": self._given | {"spec_overrides": {}}}
        )
        # References such as {{ ansible_operator_meta.name }} in these are the AWX's to resolve.
        return spec.model_copy(update={"spec_overrides": self._given.get("spec_overrides") or {}}), warnings

    @property
    def _spec(self) -> RestoreSpec:
        return self._parsed[0]

    @property
    def _given(self) -> Object:
        return self._resource.get("spec") or {}

    @property
    def _generation(self) -> str:
        return f"{self._uid} {self._resource['metadata']['generation']}"

    @property
    def _is_recorded(self) -> bool:
        return bool(self._resource.get("status", {}).get("restoreComplete") or self._record.get("status"))

    @cached_property
    def _result(self) -> Object:
        status = self._resource.get("status") or {}
        if status.get("restoreComplete"):
            return {key: status[key] for key in RestoreStatus.model_fields if key in status}
        if self._is_recorded:
            return dict(self._record["status"])
        name = self._own_turn.awx if self._own_turn else self._awx_name
        if not name or annotation(read_one(self._cluster, "AWX", name), RESTORED_ANNOTATION) != self._uid:
            return {}
        return present(
            restoreComplete=True,
            restorePostgres=False if self._given.get("postgres_skip_data") else None,
            completionTime=timestamp(datetime.now(UTC)),
        )

    @property
    def _failure(self) -> Object:
        """Of a load. It is not tried again until the spec changes, since each try stops AWX."""
        failure = self._record.get("failure") or {}
        return failure if failure.get("generation") == self._generation else {}

    @property
    def _source(self) -> str:
        return checksum(self._uid, [self._given.get(field) for field in _SOURCE_FIELDS])

    @cached_property
    def _files(self) -> dict[str, bytes]:
        """The backup's small files, once it has passed its check."""
        live = read_one(self._cluster, "Secret", self._files_name)
        return secret_values(live) if live and annotation(live, _SOURCE_ANNOTATION) == self._source else {}

    @cached_property
    def _backup(self) -> Object | None:
        spec = self._spec
        if not spec.backup_name or (spec.backup_dir and (spec.backup_pvc or spec.s3)):
            return None
        if found := read_one(self._cluster, "AWXBackup", spec.backup_name):
            return found
        advice = "correct backup_name, or give backup_dir with backup_pvc or s3"
        raise Stalled("BackupMissing", f"There is no AWXBackup {spec.backup_name}; {advice}")

    def _unfinished_backup(self) -> Finding | None:
        backup = self._backup
        if not backup or backup.get("status", {}).get("backupDirectory"):
            return None
        return trouble_of(backup) or waiting("WaitingForBackup", f"Waiting for AWXBackup {name_of(backup)}")

    @cached_property
    def _place(self) -> Place:
        """On a claim or in a bucket, never both."""
        if self._files:
            return Place.model_validate_json(self._files["place"])
        spec, made = self._spec, (self._backup or {}).get("status", {})
        try:
            folder = spec.backup_dir or folder_path(made.get("backupDirectory", ""))
        except ValueError:
            raise InvalidSpec("backup_name", "give it, or backup_dir with backup_pvc or s3") from None
        claim, s3 = spec.backup_pvc or made.get("backupClaim", ""), spec.s3
        if self._backup and made.get("s3URL") and not s3 and not spec.backup_pvc and not self._claim(claim):
            s3 = parse_spec(BackupSpec, self._backup)[0].s3
        if s3 and spec.backup_pvc:
            raise InvalidSpec("backup_pvc", "give it or s3, not both")
        if not s3 and not claim:
            raise InvalidSpec("backup_dir", "it needs backup_pvc or s3 beside it")
        return Place(s3=s3, folder=folder) if s3 else Place(claim=claim, folder=folder)

    @cached_property
    def _check(self) -> JobSeries:
        job = self._volume_jobs(self._place.s3, self._spec.spec_overrides).check(self._place)
        return self._series(job, self._source)

    @cached_property
    def _dump(self) -> DumpFacts:
        return DumpFacts.read(self._files["dump.txt"].decode(errors="replace"))

    @cached_property
    def _plan(self) -> Restoration:
        if not self._files:
            raise Stalled("BackupMissing", f"Secret {self._files_name} is gone; the backup is checked again")
        snapshot, overrides = Snapshot.read(self._files), self._spec.spec_overrides
        return Restoration(
            snapshot, self._awx_name, overrides, self._labels, self._awx_resource, self._cluster
        )

    @cached_property
    def _outlook(self) -> Situation:
        """The AWX as it will be, put to the installer's own checks."""
        metadata = {"name": self._awx_name, "namespace": self._resource["metadata"]["namespace"], "uid": ""}
        resource, cluster = {"metadata": metadata, "spec": self._plan.spec}, self._plan.outlook()
        try:
            awx = Situation(resource, cluster, self._environment)
            preflight.check(awx)
        except Stalled as problem:
            message = f"The restored AWX would not start: {problem}. spec_overrides can change the saved spec"
            raise Stalled(problem.finding.reason, message) from None
        return awx

    @property
    def _awaiting(self) -> dict[str, str]:
        return {AWAITS_ANNOTATION: self._name, _GIVEN_ANNOTATION: checksum(self._plan.spec)}

    def _target(self) -> list[Object]:
        awx = manifest("AWX", self._awx_name, annotations=self._awaiting, spec=self._plan.spec)
        return [*self._plan.additions(), create(awx, owned=False)]

    def _spec_patch(self) -> Object:
        live = self._awx_resource
        if live is None or annotation(live, _GIVEN_ANNOTATION) == checksum(self._plan.spec):
            return {}
        return replacing(live.get("spec") or {}, self._plan.spec)

    def _obstacle(self, turn: Turn) -> str:
        """Only the installer scales AWX, so its word that it has seen this turn comes first."""
        subject = f"AWX {self._awx_name}"
        if self._awx_resource is None or not self._awx.stored or self._awx.stored.held != turn.ticket:
            return f"{subject} to stop"
        awx = self._awx
        if user := self._diagnosis.database_user(awx.instance, awx.jobs):
            return f"{user} to end"
        if not read_one(self._cluster, "ServiceAccount", self._awx_name):
            return f"the service account of {subject}"
        runs = awx.database and awx.database["spec"]["replicas"] and is_rolled_out(awx.database)
        if awx.inputs.managed_database and not runs:
            idle = (condition(awx.resource, "Reconciling") or {}).get("reason") == "Idle"
            return f"the database of {subject} to run{'; set its idle_deployment to false' if idle else ''}"
        return ""

    @cached_property
    def _load(self) -> JobSeries:
        plan, place = self._plan, self._place
        job = self._awx_jobs(place.s3).load(
            place,
            self._outlook.instance.images.awx,
            {"schema": self._dump.schema, "migration": self._dump.migration},
            may_end_sessions=plan.in_place or self._awx.inputs.managed_database or self._spec.force_drop_db,
        )
        state = self._awx.state
        return self._series(job, checksum(self._source, state.database, state.volume))

    def _load_findings(self) -> list[Finding]:
        return self._load.findings("Restoring", f"restoring the database of AWX {self._awx_name}")

    def _keeping(self) -> list[Object]:
        """What the switch replaces: the way back if it is cut short, and a last resort afterwards."""
        assert self._awx_resource
        replaced = {name: Saved.of(live) for name, live in self._plan.replaced.items()}
        if not replaced and not self._plan.in_place:
            return []
        before = Snapshot(self._awx_name, self._awx_resource.get("spec") or {}, replaced, [])
        name = kept_name(self._awx_name)
        kept = secret(name, self._labels | {OPERATION_LABEL: self._uid}, before.files())
        return [delete("Secret", name, owned=False), create(kept, owned=False)]
