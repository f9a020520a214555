"""What backups, restores and drills share: the record of their result, and their Jobs."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from awx_operator.archive import parcel
from awx_operator.core.changes import Change, amend, remove
from awx_operator.core.cluster import Cluster, ClusterForWork, labelled, read_one
from awx_operator.core.findings import InstanceMissing, InvalidSpec, Stalled, waiting
from awx_operator.core.objects import (
    Object,
    annotation,
    created_at,
    is_finished,
    is_terminating,
    label,
    name_of,
    secret_values,
    timestamp,
)
from awx_operator.diagnosis.workloads import Diagnosis
from awx_operator.instance.ownership import in_the_way, is_labelled_as, self_labelling
from awx_operator.instance.situation import Situation, situation_of
from awx_operator.manifests.drill_job import DRILL
from awx_operator.manifests.inputs import Inputs, Secret
from awx_operator.manifests.instance import LABEL, Instance
from awx_operator.manifests.jobs import PURPOSE_LABEL
from awx_operator.manifests.operation_jobs import OperationJobs
from awx_operator.manifests.operation_pods import OPERATION_LABEL, S3_KEYS, Place
from awx_operator.manifests.parts import label_value, shortened
from awx_operator.manifests.project_pods import FROM_BACKUP
from awx_operator.manifests.volume_group import volume_group
from awx_operator.spec.awx import AWXSpec
from awx_operator.spec.backup import S3, OperationOptions, WorkOptions
from awx_operator.spec.environment import Environment
from awx_operator.spec.parse import parse_spec
from awx_operator.workflow.backup_claim import may_regroup
from awx_operator.workflow.carriage import carriers, node_with
from awx_operator.workflow.job_series import RETRY_SECONDS, JobSeries, is_retired, purpose_of, retire
from awx_operator.workflow.queue import LockTaker

# The status is written only when a run ends, and tools that copy a resource leave it behind.
_RECORD_ANNOTATION = "awx.ansible.com/result"
# The version of PostgreSQL for which a Job has found its programs too old.
_CLIENT_ANNOTATION = "awx.ansible.com/postgres-client"
# rclone salts no key with anything of its own, so a short one could be guessed.
_SOUND_KEY = re.compile(rb"[ -~]{20,1024}")
# These hold a backups' claim without the lock.
_LONG_READERS = [{PURPOSE_LABEL: DRILL}, {PURPOSE_LABEL: FROM_BACKUP}]
_LONGEST_RETRY_SECONDS = 3600
# A Job tells its progress in its log, which starts no run.
PROGRESS_SECONDS = 15
_PROGRESS = re.compile(r"^Progress: (.{1,100})$", re.MULTILINE)


class Operation(LockTaker):
    _cluster: ClusterForWork

    def __init__(self, resource: Object, cluster: Cluster, environment: Environment) -> None:
        super().__init__(resource, cluster, environment)
        self._files_name = shortened(self._name, f"-{self.kind.removeprefix('AWX').lower()}-files", 253)
        self._diagnosis = Diagnosis(cluster, resource["metadata"]["namespace"], is_eager=True)

    @property
    def _spec(self) -> WorkOptions:
        raise NotImplementedError

    def _labelling(self) -> list[Change]:
        return self_labelling(self._resource, self._fixed_labels) if self._spec.set_self_labels else []

    @cached_property
    def _latest(self) -> Object:
        """Read afresh, since this very run may have written to it."""
        return read_one(self._cluster, self.kind, self._name) or self._resource

    @cached_property
    def _record(self) -> Object:
        """A copy under another name starts anew."""
        try:
            record = json.loads(annotation(self._latest, _RECORD_ANNOTATION))
        except ValueError:
            return {}
        return record if isinstance(record, dict) and record.get("of") == self._name else {}

    def _recording(self, **record: object) -> Change:
        text = json.dumps({"of": self._name, **record})
        return amend(self._resource, metadata={"annotations": {_RECORD_ANNOTATION: text}})

    @property
    def _fixed_labels(self) -> dict[str, str]:
        return {
            f"{LABEL}part-of": label_value(self._name),
            f"{LABEL}managed-by": "awx-operator",
            f"{LABEL}component": "awx",
            f"{LABEL}operator-version": label_value(self._environment.operator_version),
        }

    @property
    def _labels(self) -> dict[str, str]:
        own = self._resource["metadata"].get("labels") or {}
        return {key: own[key] for key in self._spec.additional_labels if key in own} | self._fixed_labels

    def _check_claim_namespace(self) -> None:
        assert isinstance(self._spec, OperationOptions)
        if self._spec.backup_pvc_namespace not in ("", self._resource["metadata"]["namespace"]):
            raise InvalidSpec(
                "backup_pvc_namespace",
                "a pod cannot mount another namespace's claim; bind the volume to a claim here, or use s3",
            )

    def _claim(self, name: str) -> Object | None:
        return self._lasting("PersistentVolumeClaim", name)

    def _lasting(self, kind: str, name: str) -> Object | None:
        found = read_one(self._cluster, kind, name) if name else None
        return None if found is None or is_terminating(found) else found

    def _s3_secret(self, s3: S3 | None) -> Secret | None:
        live = s3 and self._lasting("Secret", s3.secret)
        return Secret(name_of(live), secret_values(live)) if live else None

    def _check_s3_secret(self, s3: S3 | None) -> None:
        if not s3 or not s3.secret:
            return
        found = self._s3_secret(s3)
        if found is None:
            # Without the name, since that may be the key itself, typed in the wrong place.
            raise Stalled("SecretMissing", "The Secret that s3.secret names does not exist; create it")
        for key in S3_KEYS:
            if not found.data.get(key):
                raise Stalled("SecretInvalid", f"Secret {s3.secret}, for s3.secret, has no key {key}; add it")

    def _check_keys(self, place: Place, *, to_seal: bool) -> None:
        in_bucket = place.s3.encryption_secret if place.s3 else ""
        for name, field in {
            in_bucket: "s3.encryption_secret",
            place.encryption_secret: "encryption_secret",
        }.items():
            live = self._lasting("Secret", name)
            if name and not live:
                raise Stalled("SecretMissing", f"The Secret that {field} names does not exist; create it")
            if live and to_seal and not _SOUND_KEY.fullmatch(secret_values(live).get("key", b"").strip()):
                raise Stalled(
                    "SecretInvalid",
                    f"Secret {name}, for {field}, needs an entry `key` with one line of 20 to 1024 ASCII "
                    "characters and no byte-order mark, such as `openssl rand -base64 32` prints",
                )

    @property
    def _client_major(self) -> int:
        found = annotation(self._latest, _CLIENT_ANNOTATION)
        return int(found) if re.fullmatch("[0-9]{2}", found) else 0

    def _changing_client(self) -> list[Change]:
        """A Job that failed with other inputs is replaced at once."""
        ended = (job for job in self._jobs if is_finished(job) and not is_retired(job))
        said = (item for job in ended for item in self._diagnosis.job(job, waiting("Queued", "")))
        asked = (
            re.search(r"PostgreSQL (\d\d)$", item.message) for item in said if item.reason == "ClientTooOld"
        )
        major = max((int(found[1]) for found in asked if found), default=0)
        note = {"annotations": {_CLIENT_ANNOTATION: str(major)}}
        return [amend(self._resource, metadata=note)] if major and major > self._client_major else []

    @cached_property
    def _awx_resource(self) -> Object | None:
        return self._lasting("AWX", self._awx_name)

    @cached_property
    def _awx(self) -> Situation:
        if self._awx_resource is None:
            raise InstanceMissing(self._awx_name)
        return situation_of(self._awx_resource, self._cluster, self._environment)

    def _awx_jobs(self, s3: S3 | None) -> OperationJobs:
        return self._builder(self._awx.instance, self._awx.inputs, s3)

    def _volume_jobs(self, s3: S3 | None, overrides: Mapping[str, object]) -> OperationJobs:
        """For work without the database, which must go on when the AWX is absent or broken."""
        spec = AWXSpec()
        for given in ((self._awx_resource or {}).get("spec") or {}, {}):
            try:
                spec, _ = parse_spec(AWXSpec, self._resource | {"spec": {**given, **overrides}})
                break
            except Stalled:
                continue
        openshift = "route.openshift.io" in self._cluster.api_groups()
        labels = self._awx_resource["metadata"].get("labels") or {} if self._awx_resource else {}
        instance = Instance(label_value(self._awx_name), spec, self._environment, labels, openshift)
        with suppress(Stalled):
            instance = replace(instance, volume_group=volume_group(self._awx_resource))
        return self._builder(instance, Inputs.unknown(), s3)

    @property
    def _key_names(self) -> list[str]:
        spec = self._spec
        return [spec.encryption_secret, spec.s3.encryption_secret if spec.s3 else ""]

    def _builder(self, instance: Instance, inputs: Inputs, s3: S3 | None) -> OperationJobs:
        account = self._lasting("ServiceAccount", instance.name) if s3 else None
        keys = [self._lasting("Secret", name) for name in self._key_names]
        return OperationJobs(
            instance,
            inputs,
            self._name,
            self._uid,
            self._spec,
            self._labels,
            self._s3_secret(s3),
            may_regroup=lambda name: may_regroup(name, self._claim(name), self._jobs, self._diagnosis),
            has_account=bool(account and label(account, f"{LABEL}part-of") == instance.name),
            client_major=self._client_major,
            node_of=lambda name: node_with(self._claim(name), _LONG_READERS, self._cluster),
            key_secrets=[Secret(name_of(live), secret_values(live)) for live in keys if live],
        )

    @cached_property
    def _jobs(self) -> list[Object]:
        return self._cluster.read([labelled("Job", {OPERATION_LABEL: self._uid})])[0]

    def _jobs_for(self, purpose: str) -> list[Object]:
        return [
            job
            for job in self._jobs
            if job["metadata"]["labels"][PURPOSE_LABEL] == purpose and not is_retired(job)
        ]

    def _series(self, wanted: Object, goal: str = "") -> JobSeries:
        """All of a resource's Jobs are one series. The longer one has been failing, the rarer its tries."""
        purpose, created = wanted["metadata"]["labels"][PURPOSE_LABEL], created_at(self._resource)
        since = datetime.fromisoformat(
            self._resource["metadata"].get("deletionTimestamp") or timestamp(created)
        )
        age = max(((created_at(job) - since).total_seconds() for job in self._jobs), default=0)
        series = JobSeries(wanted, f"{purpose} {goal}".strip(), self._jobs, self._diagnosis)
        return replace(
            series,
            retry_seconds=min(max(RETRY_SECONDS, int(age / 2)), _LONGEST_RETRY_SECONDS),
            pod_labels={OPERATION_LABEL: self._uid},
            interrupts=True,
        )

    def _tidying(self, but: str = "") -> list[Change]:
        """`but` is the purpose of Jobs that stay."""
        return [
            *(retire(job) for job in self._jobs if not is_retired(job) and purpose_of(job) != but),
            *self._dropping_carriers(),
            *self._dropping_files(),
        ]

    def _dropping_carriers(self) -> list[Change]:
        return [remove(pod) for pod in carriers(self._cluster, self._uid) if not is_terminating(pod)]

    @cached_property
    def _files_secret(self) -> Object | None:
        return read_one(self._cluster, "Secret", self._files_name)

    def _dropping_files(self) -> list[Change]:
        """Also a Secret that came back without its owner, since it holds every credential."""
        live = self._files_secret
        return (
            parcel.discarding(live, self._cluster)
            if live and is_labelled_as(live, self._fixed_labels)
            else []
        )

    def _check_files_name(self) -> None:
        if self._files_secret and not self._dropping_files():
            raise in_the_way("Secret", self._files_name)

    def _progress(self) -> str | None:
        logs = (log for job in self._jobs if not is_retired(job) for log in self._diagnosis.running_logs(job))
        return next((lines[-1] for log in logs if (lines := _PROGRESS.findall(log))), None)
