"""What only the database can tell, asked in a Job before a migration or a rollout."""

from dataclasses import dataclass, replace
from functools import cached_property

from awx_operator.archive import restore_ledger
from awx_operator.core.changes import Change, amend
from awx_operator.core.cluster import labelled
from awx_operator.core.findings import Finding, stalled
from awx_operator.core.objects import Object, name_of
from awx_operator.diagnosis.workloads import Diagnosis
from awx_operator.instance.situation import Situation
from awx_operator.instance.state import State
from awx_operator.manifests.database_check import CHECK, CheckJob
from awx_operator.manifests.instance import major_of
from awx_operator.manifests.parts import checksum
from awx_operator.manifests.postgres import OLDEST_MAJOR
from awx_operator.workflow.job_series import RETRY_SECONDS, JobSeries, is_retired, purpose_of, retire


@dataclass(frozen=True)
class DatabaseCheck:
    awx: Situation
    diagnosis: Diagnosis

    @property
    def is_due(self) -> bool:
        awx = self.awx
        is_in_doubt = not awx.key.is_proven or awx.admin_is_unknown or awx.secrets.missing_old_database
        return bool(is_in_doubt or (self._server_is_foreign and awx.state.checked != self._subject))

    def advance(self, state: State) -> tuple[State | None, list[Change]]:
        """The state with the answers, or None while there are none; and the changes to Jobs."""
        if not self.is_due:
            return state, [retire(job) for job in self._jobs if not is_retired(job)]
        awx, job = self.awx, self._series.current
        if not job or not self._series.complete:
            return None, self._series.changes()
        report = self.diagnosis.report(job) or {}
        # Pods never roll onto another key without the word of the Job's pod, which may be gone.
        if awx.key.has_changed and report.get("key") != "opens":
            return None, [amend(job, spec={"ttlSecondsAfterFinished": RETRY_SECONDS})]
        has_admin = awx.admin_is_unknown and report.get("admins") != "0"
        answered = replace(
            awx.key.on_record(state),
            checked=self._subject,
            server=report.get("server", state.server),
            admin=awx.spec.admin_user if has_admin else state.admin,
            copied=state.copied or awx.secrets.missing_old_database,
        )
        return answered, [retire(job)]

    def of_key(self, occasion: int) -> JobSeries:
        """Succeeds if the key in use opens the data, whatever is on record."""
        awx, purpose = self.awx, "check-key"
        questions = {"ADMIN_USER": "", "KEY_SECRET": awx.inputs.secret_key.name, "KEY_ADVICE": ""}
        job = CheckJob(awx.instance, awx.inputs).asking(questions, purpose)
        job["spec"]["ttlSecondsAfterFinished"] = 3600
        existing = [item for item in awx.jobs if purpose_of(item) == purpose]
        return JobSeries(job, checksum(occasion), existing, self.diagnosis)

    def key_findings(self) -> list[Finding]:
        key, name = self.awx.key, self.awx.inputs.secret_key.name
        message = f"Secret {name} has a new key, and no pod is rolled until it opens the data. {key.advice}"
        return [stalled("WrongKey", message)] if key.has_changed else []

    def findings(self) -> list[Finding]:
        return self._series.findings("CheckingDatabase", "checking the database") if self.is_due else []

    @cached_property
    def _time_outs(self) -> list[str]:
        spec = self.awx.spec
        given = [*map(str, spec.postgres_extra_settings), *spec.postgres_extra_args]
        return [text for text in given if "idle" in text.lower()]

    @property
    def _server_is_foreign(self) -> bool:
        """Other than a managed one that is known to suit AWX."""
        is_recent = (major_of(self.awx.instance.images.postgres) or 0) >= OLDEST_MAJOR
        return bool(not self.awx.inputs.managed_database or not is_recent or self._time_outs)

    @property
    def _subject(self) -> str:
        awx = self.awx
        return checksum(awx.resource["metadata"]["uid"], awx.instance.images.awx, self._time_outs)

    @property
    def _jobs(self) -> list[Object]:
        return [job for job in self.awx.jobs if purpose_of(job) == CHECK]

    @cached_property
    def _series(self) -> JobSeries:
        awx, state, instance = self.awx, self.awx.state, self.awx.instance
        questions = {"ADMIN_USER": awx.spec.admin_user, "OLD_SECRET": awx.secrets.missing_old_database}
        if self._server_is_foreign:
            questions["SERVER"] = "strict" if instance.needs_recent_postgres else "ask-the-image"
        if not awx.key.is_proven:
            questions |= {"KEY_SECRET": awx.inputs.secret_key.name, "KEY_ADVICE": awx.key.advice}
        goal = checksum(
            self._subject, state.database, state.volume, state.restored, awx.key.digest, questions
        )
        is_newcomer = not awx.status.image or not (state.version or state.restored)
        if is_newcomer and not awx.inputs.managed_database:
            pods = self.diagnosis.cluster.read([labelled("Pod", instance.selector(instance.names.task))])[0]
            questions["OWN_PODS"] = " ".join(map(name_of, pods))
        if not awx.inputs.managed_database:
            questions["RESTORES"] = restore_ledger.marks(self.diagnosis.cluster, instance.name)
        job = CheckJob(instance, awx.inputs).asking(questions)
        return JobSeries(job, goal, self._jobs, self.diagnosis, interrupts=True)
