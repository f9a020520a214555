"""Backups that come back without status, uid or owners, or as copies. The plans are pure: no cluster."""

import json
import uuid
from datetime import timedelta

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from awx_operator.controllers.backup.making import Backup
from awx_operator.controllers.backup.removal import BackupRemoval
from awx_operator.controllers.schedule.steps import SCHEDULE_LABEL
from awx_operator.core.objects import manifest, timestamp
from support.backup_site import NOW, RESULT, Site, merge

S3 = {"bucket": "vault"}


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


def test_in_a_new_cluster_a_schedule_at_once_prunes_what_is_only_on_its_own_volume():
    old, new = Site(), Site(cluster="new")
    for backup in (old.finished(1), old.finished(2), old.finished(3, s3=S3)):
        new.receive(backup)
    assert new.pruned(keep_count=1) == ["b2"]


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
