"""A schedule's decisions at chosen times. The plan is pure, so these need no cluster."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from awx_operator.controllers.schedule.steps import SCHEDULE_LABEL, Schedule
from awx_operator.core.findings import Stalled
from awx_operator.core.objects import manifest, timestamp
from awx_operator.spec.schedule import ScheduleSpec
from support.awx_offline import Observed, parse

NOW = datetime(2024, 7, 10, 12, 30, tzinfo=UTC)
STATES = {
    "good": {"backupDirectory": "/backups/x", "completionTime": timestamp(NOW)},
    "unverified": {"backupDirectory": "/backups/x", "verified": False},
    "running": {},
    "stalled": {"conditions": [{"type": "Stalled", "status": "True", "reason": "VolumeFull"}]},
}


def plan(backups, *others, status=None, **spec):
    """`backups` has the state of each, by its age in days."""
    resource = manifest(
        "AWXBackupSchedule", "s", spec={"deployment_name": "demo", "schedule": "@daily", **spec}
    )
    resource["metadata"] |= {"creationTimestamp": "2020-01-01T00:00:00Z", "namespace": "team"}
    objects = [manifest("AWX", "demo"), *others]
    for days, state in backups.items():
        item = manifest(
            "AWXBackup", str(days), {SCHEDULE_LABEL: "s"}, spec=resource["spec"], status=STATES[state]
        )
        if "backupDirectory" in item["status"]:
            item["status"] = item["status"] | {"backupDirectory": f"/backups/{days}"}
        item["metadata"] |= {"creationTimestamp": timestamp(NOW - timedelta(days=days)), "uid": str(days)}
        objects.append(item)
    return Schedule(resource | {"status": status or {}}, Observed(objects), None, NOW)


def named(changes, mode):
    return [change["object"]["metadata"]["name"] for change in changes if change["mode"] == mode]


@pytest.mark.parametrize(
    ("backups", "spec", "made"),
    [
        ({30: "good"}, {}, ["s-20240710-0000"]),
        ({30: "good"}, {"time_zone": "Asia/Kolkata"}, ["s-20240709-1830"]),
        ({0: "good"}, {}, []),
        ({}, {"status": {"lastScheduleTime": "2024-07-10T00:00:00Z"}}, []),
        ({}, {"suspend": True}, []),
        ({}, {"deployment_name": "absent"}, []),
        ({2: "running"}, {}, []),
        ({2: "stalled"}, {}, ["s-20240710-0000"]),
    ],
)
def test_at_most_one_backup_is_started_however_many_times_were_missed(backups, spec, made):
    changes = plan(backups, **spec).backup().changes
    assert named(changes, "create") == made


@given(
    backups=st.dictionaries(st.integers(0, 20), st.sampled_from(sorted(STATES)), max_size=9),
    count=st.none() | st.integers(1, 4),
    days=st.none() | st.integers(1, 9),
)
def test_retention_keeps_what_it_is_asked_to_and_always_the_last_good_backup(backups, count, days):
    left = dict(backups)
    while gone := named(
        plan(left, keep_count=count, keep_for=days and f"{days}d").pruning().changes, "delete"
    ):
        left = {age: state for age, state in left.items() if str(age) not in gone}

    def ages(among, *states):
        return sorted(age for age, state in among.items() if state in states)

    good = ages(backups, "good")
    assert ages(left, "good") == sorted({*good[:1], *(age for age in good[:count] if age <= (days or age))})
    assert len(ages(left, "running", "stalled")) <= 2 and min(left, default=0) == min(backups, default=0)


@pytest.mark.parametrize("source", [{"backup_name": "3"}, {"backup_dir": "/backups/3/"}])
def test_a_backup_that_a_restore_waits_for_is_not_pruned_and_a_failing_one_is_reported(source):
    restore = manifest("AWXRestore", "r", spec=source)
    schedule = plan({0: "stalled", 1: "good", 2: "good", 3: "good"}, restore, keep_count=1)
    assert named(schedule.pruning().changes, "delete") == ["2"]
    assert [finding.reason for finding in schedule.health_findings().findings] == ["VolumeFull"]
    assert schedule.status().status["dueTime"] == "2024-07-10T00:00:00Z"


@given(
    line=st.sampled_from(["30 2 * * *", "*/20 * * * *", "0 2,3 * * 0", "15 * * * *"]),
    change=st.sampled_from([datetime(2024, 3, 31, 1, tzinfo=UTC), datetime(2024, 10, 27, 1, tzinfo=UTC)]),
    seconds=st.integers(-7200, 7200),
)
def test_around_a_change_of_clocks_the_timer_and_the_due_time_agree(line, change, seconds):
    spec = ScheduleSpec(deployment_name="demo", schedule=line, time_zone="Europe/Berlin")
    moment = change + timedelta(seconds=seconds)
    following = spec.time_after(moment)
    assert spec.time_up_to(moment) <= moment < following <= moment + timedelta(days=8)
    assert spec.time_up_to(following + timedelta(milliseconds=5)) == following


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("schedule", "* * * * * *"),
        ("schedule", "61 * * * *"),
        ("schedule", "TZ=UTC 0 0 * * *"),
        ("time_zone", "Mars/Olympus"),
        ("time_zone", "../../etc/passwd"),
        ("keep_for", "5 days"),
        ("keep_count", 0),
        ("backup", {"s3": {"bucket": "s3://vault"}}),
        ("backup", {"s3": {"bucket": "vault", "prefix": "a/../.."}}),
    ],
)
def test_a_bad_value_is_refused_by_name(field, value):
    with pytest.raises(Stalled, match=f"^{field}"):
        parse("s", ScheduleSpec, **{"deployment_name": "demo", "schedule": "@daily", field: value})
