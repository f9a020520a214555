"""Backups and restores with the Jobs' real commands and a real PostgreSQL, but no cluster."""

import base64
import uuid

import yaml

from awx_operator.archive.listing import backups_in
from awx_operator.archive.restore_checks import DumpFacts
from awx_operator.controllers.restore.switching import Restore
from awx_operator.core.objects import manifest
from awx_operator.manifests.backup_files import CORE_ENTRIES, Manifest, Saved, Snapshot
from awx_operator.manifests.operation_jobs import Loading, OperationJobs
from awx_operator.manifests.operation_pods import Place
from awx_operator.manifests.parts import secret as secret_manifest
from awx_operator.spec.backup import S3, BackupSpec
from awx_operator.spec.environment import Environment
from support.awx import Restore as RestoreResource
from support.awx_containers import Pod
from support.awx_offline import MANAGED, inputs, instance, parse, secret
from support.paths import SHARED
from support.s3 import BUCKET, KEYS

FIXTURE = SHARED / "upstream/backup-fixture/tower-openshift-backup-2026-12-25-055015"
NOON, FOLDER = 1719921600, "/backups/tower-openshift-backup-2024-07-02-120000"
ORIGIN = "team/a-cluster"
DATA = """
create table django_migrations (id serial primary key, app text, name text);
insert into django_migrations (app, name) values ('main', '0001_initial'), ('main', '0195_EE_permissions');
create table main_event (id serial, hour int, line text, primary key (id, hour)) partition by range (hour);
create table main_event_1 partition of main_event for values from (1) to (2);
insert into main_event (hour, line) values (1, 'tüft');
create type mood as enum ('fine');
create function one(mood) returns int language sql as 'select 1';
create view main_lines as select line from main_event;
create sequence main_counter;
"""
# Every object, with its schema.
CATALOG = """
select oid::regclass::text from pg_class where pg_get_userbyid(relowner) = current_user
  and relkind in ('r', 'p', 'v', 'S') union all
select nspname from pg_namespace union all
select oid::regprocedure::text from pg_proc where proname = 'one' order by 1
"""


def saved(name, **values):
    return Saved.of(secret_manifest(name, {}, {key: value.encode() for key, value in values.items()}))


def snapshot(name="demo", spec=None, connection=None, key="saved-key", **more):
    core = [
        saved(f"{name}-secret-key", secret_key=key),
        saved(f"{name}-postgres-configuration", **connection or MANAGED | {"host": f"{name}-postgres-15"}),
        saved(f"{name}-admin-password", password="saved-password"),
        saved(f"{name}-broadcast-websocket", secret="saved-secret"),
    ]
    secrets = dict(zip(CORE_ENTRIES.values(), core, strict=True)) | more
    names = {field: secrets[entry].name for field, entry in CORE_ENTRIES.items()}
    return Snapshot(name, (spec or {}) | names, secrets, [])


class Operation:
    """One AWXBackup or AWXRestore. Each method runs a Job's pod, and returns it with `done`."""

    def __init__(
        self,
        volume,
        connection=MANAGED,
        *,
        bucket=None,
        keys=KEYS,
        programs=None,
        seal=None,
        on_claim=None,
        **spec,
    ):
        """`seal` and `on_claim` are the entries of the Secrets with the bucket's and the claim's keys."""
        self.volume, self.uid, self.programs = volume, str(uuid.uuid4()), programs
        self.fingerprint, self.claim_keys = self.uid[:8], "on-claim" if on_claim else ""
        self.s3 = bucket and S3(
            bucket=BUCKET,
            prefix=volume.parent.name,
            endpoint=bucket.endpoint,
            secret="s3",
            encryption_secret=seal and "seal",
        )
        given, options = (
            inputs(database=connection),
            parse("x", BackupSpec, deployment_name="demo", **spec)[0],
        )
        self.secrets = [
            given.database,
            secret("s3", keys),
            secret("seal", seal or {}),
            secret("on-claim", on_claim or {}),
        ]
        self.jobs = OperationJobs(instance(), given, "x", self.uid, options, {})

    def backup(self, key="saved-key", now=NOON, **more):
        files = self.volume.with_name("files")
        files.mkdir(exist_ok=True)
        for name, content in (
            snapshot(key=key, **more).for_job(Manifest(backup_uid=self.uid, origin=ORIGIN)).items()
        ):
            (files / name).write_bytes(content)
        job = self.jobs.backup(
            Place(claim="vault", s3=self.s3, encryption_secret=self.claim_keys), "the-awx", ["files"], "", now
        )
        return self._run(job, **{"/backups": self.volume, "/files": files})

    def remove(self, folder="", copy="", maker=None):
        job = self.jobs.removal(Place(claim="vault", s3=self.s3, folder=folder), copy, maker)
        return self._run(job, **{"/backups": self.volume})

    def check(self, folder=FOLDER):
        pod = self._run(self.jobs.check(self._source(folder)), **self._mounts)
        pod.facts = DumpFacts.read(pod.offered.get("dump.txt", b"").decode())
        return pod

    def probe(self, may_end_sessions=True):
        return self._run(
            self.jobs.probe("awx", Loading("public", "0195", self.fingerprint, may_end_sessions))
        )

    def load_pod(self, folder=FOLDER, schema="public", may_end_sessions=True):
        loading = Loading(schema, "0195", self.fingerprint, may_end_sessions)
        job = self.jobs.load(self._source(folder), "awx", loading)
        (turn := self.volume.with_name("turn")).mkdir(exist_ok=True)
        (turn / "ticket").write_text("given")
        return Pod(job, self.secrets, volumes=self._mounts | {"/turn": turn}, programs=self.programs)

    def listing(self):
        return backups_in(
            succeeded(self._run(self.jobs.listing(self._source("")), **self._mounts)).done.stdout
        )

    def load(self, *arguments, **options):
        pod = self.load_pod(*arguments, **options)
        pod.done = pod.run()
        return pod

    def settle(self, *, undo, schema="public"):
        return succeeded(self._run(self.jobs.settling(self.uid, schema, undo=undo)))

    def _source(self, folder):
        return (
            Place(s3=self.s3, folder=folder)
            if self.s3
            else Place(claim="vault", folder=folder, encryption_secret=self.claim_keys)
        )

    @property
    def _mounts(self):
        return {} if self.s3 else {"/vault" if self.claim_keys else "/backups": self.volume}

    def _run(self, job, **volumes):
        pod = Pod(job, self.secrets, volumes=volumes, programs=self.programs, without=["offer"])
        pod.done = pod.run()
        return pod


def succeeded(pod):
    assert pod.done.returncode == 0, pod.done.stdout + pod.done.stderr
    return pod


def refusal(pod):
    assert pod.done.returncode == 65, pod.done.stdout + pod.done.stderr
    return pod.said


def saved_values(folder):
    """The values of each Secret in a backup's folder, by its name."""
    entries = yaml.safe_load((folder / "secrets.yml").read_text())["secrets"].values()
    return {
        entry["name"]: {key: base64.b64decode(value).decode() for key, value in entry["data"].items()}
        for entry in entries
    }


def hand_over_files(restore, saved):
    """Simulated: what the Job that checks the backup gives to a restore of FOLDER on claim `vault`."""
    resource = restore.get("AWXRestore", restore.name)
    kept = files_of_checked_backup(resource, saved)
    kept["metadata"]["ownerReferences"] = [
        {"apiVersion": resource["apiVersion"], "kind": "AWXRestore", "name": restore.name}
        | {"uid": resource["metadata"]["uid"]}
    ]
    restore.client.create(kept, restore.namespace)
    return restore


def files_of_checked_backup(resource, saved):
    plan = Restore(resource, None, Environment({}))
    place = Place(claim="vault", folder=FOLDER).model_dump_json().encode()
    files = saved.files() | {"manifest.yml": b"", "dump.txt": b"schema public", "place": place}
    kept = secret_manifest(plan._files_name, plan._labels, files)
    kept["metadata"]["annotations"] = {"awx.ansible.com/source": plan._source}
    return kept


def restore_in_place(awx, name="back"):
    """Of a backup with other Secrets. The simulated node cannot measure a volume, hence force_drop_db."""
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    awx.client.apply(manifest("PersistentVolumeClaim", "vault", spec=claim), awx.namespace)
    restore = RestoreResource(awx.client, awx.namespace, name)
    restore.create(deployment_name=awx.name, backup_pvc="vault", backup_dir=FOLDER, force_drop_db=True)
    return hand_over_files(restore, snapshot())
