"""Backups that come back without status, uid or owners, or as copies. The plans are pure: no cluster."""

import json
import uuid
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from awx_operator.controllers.backup.making import Backup
from awx_operator.controllers.backup.removal import BackupRemoval
from awx_operator.controllers.schedule import SCHEDULE_LABEL, Schedule
from awx_operator.core.objects import manifest, timestamp
from awx_operator.spec.environment import Environment
from support.awx_containers import Pod
from support.awx_offline import Observed, secret
from support.backups import FOLDER, Operation, succeeded
from support.s3 import KEYS

NOW = datetime(2024, 7, 10, 12, 30, tzinfo=UTC)
RESULT = "awx.ansible.com/result"
S3 = {"bucket": "vault"}


def merge(item, changes):
    for change in changes:
        if change["mode"] == "patch" and change["object"]["metadata"]["name"] == item["metadata"]["name"]:
            item["metadata"]["annotations"] |= change["object"]["metadata"].get("annotations", {})
    return item


class Site:
    """A namespace in a cluster, with a backup claim."""

    def __init__(self, namespace="team", cluster="old", volume=None):
        self.namespace = namespace
        self.objects = [
            manifest("ConfigMap", "kube-root-ca.crt", data={"ca.crt": cluster}),
            manifest(
                "PersistentVolumeClaim",
                "vault",
                spec={"volumeName": volume or f"pvc-{uuid.uuid4()}"},
                status={"phase": "Bound"},
            ),
        ]

    def add(self, item, created, uid=None):
        identity = {"uid": uid or str(uuid.uuid4()), "creationTimestamp": timestamp(created)}
        metadata = json.loads(json.dumps(item["metadata"])) | identity | {"namespace": self.namespace}
        self.objects.append(item | {"metadata": {"annotations": {}} | metadata})
        return self.objects[-1]

    def receive(self, item, at=NOW):
        return self.add({key: value for key, value in item.items() if key != "status"}, at)

    def plan(self, kind, item):
        return kind(item, Observed(self.objects), Environment({}))

    def finished(self, days=8, *, s3=None, upstreams=False, uid=None, seen=True, **status):
        """As upstream or the first release left it, and then `seen` by this operator."""
        made, name, uid = NOW - timedelta(days=days, minutes=30), f"b{days}", uid or str(uuid.uuid4())
        folder = made.strftime("/backups/tower-openshift-backup-%Y-%m-%d-%H%M%S")
        status |= {"backupClaim": "vault", "backupDirectory": folder}
        if not upstreams and status.get("verified") is not False:
            status["completionTime"] = timestamp(made + timedelta(minutes=1))
        if s3:
            status["s3URL"] = f"s3://vault/{folder.rpartition('/')[2]}-{uid[:8]}"
        notes = {} if upstreams else {RESULT: json.dumps({"of": name, "status": status})}
        spec = {"deployment_name": "demo", "clean_backup_on_delete": True, "s3": s3}
        item = manifest("AWXBackup", name, {SCHEDULE_LABEL: "s"}, notes, spec=spec, status=status)
        item = self.add(item, made, uid)
        return merge(item, self.plan(Backup, item).conclusion().changes) if seen else item

    def schedule(self, now=NOW, **spec):
        resource = manifest("AWXBackupSchedule", "s", spec={"deployment_name": "demo", "schedule": "@daily"})
        resource["spec"] |= spec
        resource["metadata"] |= {"namespace": self.namespace, "creationTimestamp": timestamp(NOW)}
        return Schedule(resource, Observed(self.objects), None, now)

    def pruned(self, now=NOW, **spec):
        changes = self.schedule(now, **spec).pruning().changes
        for item in self.objects:
            if item["kind"] == "AWXBackup":
                merge(item, changes)
        return [change["object"]["metadata"]["name"] for change in changes if change["mode"] == "delete"]

    def removal(self, item):
        changes = self.plan(BackupRemoval, item).removal().changes
        return next((change["object"] for change in changes if change["mode"] == "create"), None)

    def removes(self, item):
        pod = (self.removal(item) or {"spec": {"template": {"spec": {}}}})["spec"]["template"]["spec"]
        return [step["name"] for step in pod.get("initContainers", []) + pod.get("containers", [])]


@pytest.mark.parametrize("upstreams", [False, True])
def test_retention_counts_backups_whose_status_is_not_back_by_when_they_were_made(upstreams):
    before, after = Site(), Site()
    for days in (3, 1, 7, 5, 2, 6, 4):
        after.receive(before.finished(days, upstreams=upstreams))
    assert after.pruned(keep_count=14) == []
    assert after.pruned(keep_count=5) == after.pruned(keep_for="6d") == ["b7", "b6"]
    assert after.schedule().status().status["lastBackup"] == "b1"


def test_a_failed_verification_is_remembered_where_the_crd_prunes_the_status():
    site = Site()
    site.finished(2)
    bad = site.finished(1, verified=False)
    del bad["status"]["verified"]
    bad["status"] |= site.plan(Backup, bad).status().status
    assert "completionTime" not in bad["status"] and site.pruned(keep_count=1) == []


def test_flawed_backups_never_push_out_a_good_one():
    before, site = Site(), Site()
    site.receive(before.finished(9))
    for days in (1, 2, 3):
        notes = site.receive(before.finished(days))["metadata"]["annotations"]
        record = json.loads(notes[RESULT]) | {"flaw": "WrongKey: it opens nothing"}
        del record["status"]["completionTime"]
        notes[RESULT] = json.dumps(record)
    assert site.pruned(keep_count=2, keep_for="5d") == ["b3"]
    assert site.plan(Backup, site.objects[-1]).verdict().findings[0].reason == "WrongKey"


def test_a_backup_with_options_that_are_refused_today_can_be_removed():
    site = Site()
    backup = site.finished(s3=S3)
    backup["spec"]["pg_dump_suffix"] = "--exclude-table-data main_job"
    assert site.removes(backup) == ["remove-copy", "remove"]


def test_a_restore_holds_back_a_backup_whose_status_is_not_back():
    before, site = Site(), Site()
    site.finished(1)
    site.receive(old := before.finished(2))
    site.objects.append(manifest("AWXRestore", "r", spec={"backup_dir": old["status"]["backupDirectory"]}))
    assert site.pruned(keep_count=1) == []


def test_a_schedule_marks_the_first_releases_backups_as_its_namespaces():
    before, after = Site(), Site()
    backup = before.finished(s3=S3, seen=False)
    assert before.removes(backup) == ["remove-copy", "remove"]
    assert after.removes(after.receive(backup)) == ["remove"]
    merge(backup, before.schedule().marking().changes)
    again = Site()
    assert again.removes(again.receive(backup)) == ["remove-copy", "remove"]


@pytest.mark.parametrize(
    ("first", "second", "steps"),
    [
        ({}, {}, ["remove-copy", "remove"]),
        ({"volume": "nfs"}, {"volume": "nfs"}, ["remove-copy", "remove"]),
        ({}, {"namespace": "copy"}, ["remove"]),
        ({"volume": "nfs"}, {"namespace": "copy", "volume": "same-export"}, []),
        ({}, {"cluster": "new"}, ["remove"]),
        ({"volume": f"pvc-{uuid.UUID(int=1)}"}, {"cluster": "new", "volume": f"pvc-{uuid.UUID(int=1)}"}, []),
    ],
)
def test_a_backup_that_came_back_deletes_only_what_no_original_can_need(first, second, steps):
    site = Site(**second)
    backup = site.receive(Site(**first).finished(s3=S3))
    merge(backup, site.plan(Backup, backup).conclusion().changes)
    assert site.removes(backup) == steps
    reasons = [finding.reason for finding in site.plan(BackupRemoval, backup).removal_findings().findings]
    assert ("FilesKept" in reasons) == (len(steps) < 2)


@pytest.mark.parametrize("made", [{"s3": S3}, {"upstreams": True}])
def test_a_copy_under_another_name_deletes_nothing_even_with_the_status(made):
    site = Site()
    original = site.finished(**made)
    copy = site.add(original | {"metadata": original["metadata"] | {"name": "copy"}}, NOW)
    assert site.removes(merge(copy, site.plan(Backup, copy).conclusion().changes)) == []


@pytest.mark.parametrize("seen", [True, False])
def test_a_backup_that_came_back_frees_its_folder(database, volume, seen):
    made = Operation(volume, database)
    succeeded(made.backup())
    size, site = (volume / FOLDER.removeprefix("/backups/") / "tower.db").stat().st_size, Site()
    for backup, left in [
        (Site().finished(seen=seen, sizeBytes=size + 1), 1),  # another's of the same second
        (Site().finished(seen=seen, sizeBytes=size, uid=made.uid), 0),
    ]:
        job = site.removal(site.receive(backup))
        assert Pod(job, [], volumes={"/backups": volume}).run().returncode == 0
        assert len(list(volume.iterdir())) == left
        site.objects.pop()


def test_in_a_new_cluster_a_schedule_at_once_prunes_what_is_only_on_its_own_volume():
    old, new = Site(), Site(cluster="new")
    for backup in (old.finished(1), old.finished(2), old.finished(3, s3=S3)):
        new.receive(backup)
    assert new.pruned(keep_count=1) == ["b2"]


def test_in_a_new_cluster_a_schedule_waits_and_prunes_only_if_the_old_one_is_silent(database, volume):
    old, new, later = Site(volume="nfs"), Site(cluster="new", volume="nfs"), NOW + timedelta(days=9)
    made = Operation(volume, database)
    succeeded(made.backup())
    inherited = new.receive(old.finished(uid=made.uid))
    new.finished(-1)
    assert new.pruned(NOW + timedelta(days=7), keep_count=1) == []
    assert new.pruned(later, keep_count=1, schedule="@weekly") == []
    assert new.pruned(later, keep_count=1) == ["b8"]

    sign_of_life = volume / "tower-openshift-backup-2024-07-18-120000"
    sign_of_life.mkdir()
    origin = json.loads(inherited["metadata"]["annotations"][RESULT])["origin"]
    for writer, left in [(origin, 2), ("elsewhere", 1)]:
        (sign_of_life / "manifest.yml").write_text(f'origin: "{writer}"\n')
        pod = Pod(new.removal(inherited), [secret("s3", KEYS)], volumes={"/backups": volume})
        assert pod.run().returncode == 0 and len(list(volume.iterdir())) == left

    # The schedule's word is for that resource alone.
    third = Site(cluster="third", volume="nfs")
    assert third.removes(third.receive(inherited)) == []


def test_a_backup_that_came_back_without_a_result_is_neither_run_again_nor_swept_up():
    before, after = Site(), Site()
    begun = before.add(manifest("AWXBackup", "begun", {SCHEDULE_LABEL: "s"}, spec={}), NOW)
    begun["spec"] = {"deployment_name": "demo"}
    merge(begun, before.plan(Backup, begun).marking().changes)
    upstreams = before.finished(upstreams=True, seen=False)
    upstreams["metadata"]["labels"] |= {
        "app.kubernetes.io/part-of": "b8",
        "app.kubernetes.io/operator-version": "2.19.1",
    }
    assert not before.plan(Backup, begun).verdict().ends_role
    for item in (begun, upstreams):
        plan = after.plan(Backup, after.receive(item))
        assert plan.verdict().ends_role and [finding.reason for finding in plan.verdict().findings] == [
            "ResultLost"
        ]
    after.finished(-1)
    assert after.pruned(keep_count=14) == []


@pytest.mark.parametrize(("labelled", "runs"), [(1, True), (-1, False)])
def test_a_backup_that_upstream_has_only_begun_is_still_made(labelled, runs):
    site = Site()
    labels = {"app.kubernetes.io/part-of": "b", "app.kubernetes.io/operator-version": "2.19.1"}
    item = site.add(manifest("AWXBackup", "b", labels, spec={"deployment_name": "demo"}), NOW)
    # Velero brings these back too.
    fields = {"f:metadata": {"f:labels": {f"f:{key}": {} for key in labels}}}
    moment = timestamp(NOW + timedelta(days=labelled))
    item["metadata"]["managedFields"] = [{"manager": "OpenAPI-Generator", "time": moment, "fieldsV1": fields}]
    assert site.plan(Backup, item).verdict().ends_role != runs


_VALUES = st.none() | st.integers() | st.text(max_size=4) | st.just("b1") | st.just([])


@given(
    st.dictionaries(
        st.sampled_from(["uid", "origin", "status", "flaw", "askedAgain"]),
        _VALUES | st.dictionaries(st.sampled_from(["backupDirectory", "completionTime", "s3URL"]), _VALUES),
    )
)
@example({"status": {"backupDirectory": "b1", "completionTime": "b1"}})
def test_a_mangled_record_never_costs_a_good_backup(record):
    site = Site()
    site.finished(2)
    mangled = site.receive(Site().finished(1))
    mangled["metadata"]["annotations"][RESULT] = json.dumps({"of": "b1", **record})
    assert "b2" not in site.pruned(keep_count=1)
    assert site.schedule().status().status["lastBackup"]
