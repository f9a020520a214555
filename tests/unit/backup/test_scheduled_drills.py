"""When a schedule drills, and what a proof does to its retention."""

from datetime import timedelta

from awx_operator.archive.proof import Proof
from awx_operator.controllers.drill import Drill
from awx_operator.controllers.schedule.steps import SCHEDULE_LABEL
from awx_operator.core.objects import manifest, name_of, timestamp
from support.backup_site import NOW, Site, merge

LATER = NOW + timedelta(days=1)


def drilled(backup, days_ago, passed=True):
    proof = Proof(of=name_of(backup), time=NOW - timedelta(days=days_ago), seconds=40, passed=passed)
    return merge(backup, [proof.noting(backup)])


def changes(site, now=LATER, **spec):
    found = site.schedule(now, **{"drill_every": "1w"} | spec).drill().changes
    return [
        (item["mode"], item["object"].get("spec", {}).get("backup_name") or name_of(item["object"]))
        for item in found
    ]


def add_drill(site, name, backup, hours, **status):
    drill = manifest("AWXDrill", name, {SCHEDULE_LABEL: "s"}, spec={"backup_name": backup}, status=status)
    return site.add(drill, NOW + timedelta(hours=hours))


def stalled(reason):
    return [{"type": "Stalled", "status": "True", "reason": reason, "message": "so"}]


def test_the_newest_proven_backup_outlives_its_retention():
    site = Site()
    backups = {days: site.finished(days) for days in (1, 2, 3, 4)}
    drilled(backups[2], 2, passed=False)
    drilled(backups[3], 3)
    drilled(backups[4], 4)
    assert site.pruned(keep_count=1) == ["b4", "b2"]
    status = site.schedule(drill_every="1w").status().status
    assert (status["lastProvenBackup"], status["lastProofSeconds"]) == ("b3", 40)
    assert status["proofDueTime"] == timestamp(NOW + timedelta(days=4))


def test_a_backup_is_kept_while_a_drill_reads_it():
    site = Site()
    site.finished(1), site.finished(2)
    drill = add_drill(site, "by-hand", "b2", 0)
    assert site.pruned(keep_count=1) == []
    drill["status"]["completionTime"] = timestamp(NOW)
    assert site.pruned(keep_count=1) == ["b2"]


def test_the_newest_good_backup_is_drilled_when_a_proof_is_due():
    site = Site()
    assert changes(site) == []
    site.finished(1, verified=False)
    good = site.finished(2)
    assert changes(site) == [("create", "b2")]
    assert changes(site, suspend=True) == changes(site, drill_every="") == []
    drilled(good, 2)
    assert changes(site) == [] and changes(site, NOW + timedelta(days=5)) == [("create", "b2")]
    assert (
        site.schedule(NOW + timedelta(days=5, minutes=-1), drill_every="1w").input_findings().next_run_within
        == 60
    )


def test_a_drill_opens_the_bucket_with_the_buckets_key_and_expects_it_sealed():
    site, options = (
        Site(),
        {"encryption_secret": "of-claim", "s3": {"bucket": "vault", "encryption_secret": "of-bucket"}},
    )
    backup = site.finished(1, s3=options["s3"], sealed=True)
    backup["spec"] |= options
    (made,) = site.schedule(LATER, drill_every="1w", backup=options).drill().changes
    place = site.plan(Drill, site.add(made["object"], NOW))._place
    assert (place.keys, place.sealed_by) == ("of-bucket", backup["metadata"]["uid"])


def test_after_a_failure_only_a_newer_backup_is_drilled_and_a_stuck_drill_makes_way():
    site = Site()
    site.add(manifest("AWX", "demo"), NOW)
    site.finished(2)
    drill = add_drill(site, "first", "b2", 1)
    assert changes(site) == []
    drill["status"]["conditions"] = stalled("ObjectStoreFailed")
    assert changes(site) == []
    assert [item.reason for item in site.schedule(drill_every="1w").health_findings().findings] == [
        "ObjectStoreFailed"
    ]
    site.finished(1)
    assert changes(site) == [("create", "b1")]
    add_drill(site, "second", "b1", 2)
    assert changes(site) == [("delete", "first")]
