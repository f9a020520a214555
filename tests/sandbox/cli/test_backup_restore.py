"""`backup` and `restore`. The tests write the status that the operator would."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from awx_operator.cli.operations.progress import percentage
from awx_operator.core.objects import manifest
from support.waiting import eventually

VERSION = "awx.ansible.com/v1beta1"
DONE = {"backupClaim": "claim", "backupDirectory": "/backups/folder"}


def holding(kind, reason="Reconciled", message="", **fields):
    return {"conditions": [{"type": kind, "status": "True", "reason": reason, "message": message}], **fields}


@pytest.fixture
def operated(admin, awx, relay, monkeypatch):
    """Runs a command, and gives its resource each status once it has seen the one before. None deletes it."""
    monkeypatch.setattr("awx_operator.cli.operations.follow._SECONDS_BETWEEN_LOOKS", 0.01)

    def play(kind, statuses):
        target = (VERSION, kind, "job", awx.namespace)
        for status in statuses:
            looks = len(relay.requests) + 2
            eventually(
                lambda looks=looks: awx.client.get(*target) and len(relay.requests) > looks, interval=0.01
            )
            if status is None:
                awx.client.delete(*target)
            else:
                awx.client.patch(*target, {"status": status}, subresource="status")

    def run(command, *words, statuses, **options):
        with ThreadPoolExecutor(1) as pool:
            played = pool.submit(play, f"AWX{command.title()}", statuses)
            done = admin(
                command, *words, "--name=job", "--timeout=20s", kubeconfig=relay.kubeconfig, **options
            )
            played.result()
        return done

    return run


@pytest.fixture
def nightly(awx):
    for name in ("nightly", "unfinished"):
        awx.client.create(
            manifest("AWXBackup", name, api_version=VERSION, spec={"deployment_name": "demo"}), awx.namespace
        )
    awx.client.patch(VERSION, "AWXBackup", "nightly", awx.namespace, {"status": DONE}, subresource="status")


def test_a_backup_is_followed_to_its_end(operated, awx):
    awx.create()
    statuses = [
        holding("Reconciling", "Dumping", "Dumping", progress="120 MB written"),
        holding("Reconciling", "Verifying", "Verifying", progress="", **DONE),
        holding("Ready", sizeBytes=250_000_000, verified=True),
    ]
    done = operated("backup", statuses=statuses)
    assert (done.code, done.out) == (0, "Backed up demo: 250 MB, verified, /backups/folder on claim claim\n")
    assert done.err.splitlines()[-2:] == ["Dumping: 120 MB written", "Verifying"]


@pytest.mark.parametrize("option", ["--verify", "--set=verify=true"])
def test_a_verification_that_left_no_result_is_not_passed_over(operated, awx, option):
    awx.create()
    done = operated("backup", option, statuses=[holding("Ready", **DONE)])
    assert done.code == 0 and done.out.endswith("; its Job reported no verification\n")


@pytest.mark.parametrize(
    ("statuses", "code", "said"),
    [
        (
            [holding("Stalled", "VolumeUnbound", "Claim c has no volume")],
            1,
            "VolumeUnbound: Claim c has no volume",
        ),
        ([holding("Successful"), DONE], 0, "/backups/folder"),
        ([None], 2, "AWXBackup job was deleted"),
    ],
)
def test_other_ends_of_a_backup(operated, awx, statuses, code, said):
    awx.create()
    done = operated("backup", statuses=statuses)
    assert done.code == code and said in done.out + done.err


def test_a_copy_that_upstream_never_made_is_no_success(operated, awx):
    awx.create()
    done = operated("backup", "--s3", "s3://bucket", statuses=[holding("Successful", **DONE)])
    assert done.code == 1 and "no sign of s3" in done.out


def test_the_work_outlives_the_time_out(admin, awx):
    awx.create()
    done = admin("backup", "--timeout=10ms", "-o", "json")
    assert (done.code, done.json["state"]) == (3, "Reconciling")
    assert (
        awx.client.get(VERSION, "AWXBackup", done.json["name"], awx.namespace)["spec"]["deployment_name"]
        == "demo"
    )


def test_a_dry_run_shows_what_the_flags_ask_for(admin, awx):
    awx.create()
    words = "--verify --claim c --s3 s3://bucket/a/b/ --s3-secret key"
    words += " --set backup_resource_requirements.limits.cpu=2"
    assert yaml.safe_load(admin("backup", "--dry-run", *words.split()).out)["spec"] == {
        "deployment_name": "demo",
        "verify": True,
        "backup_pvc": "c",
        "s3": {"bucket": "bucket", "prefix": "a/b", "secret": "key"},
        "backup_resource_requirements": {"limits": {"cpu": 2}},
    }
    assert "no AWX absent" in admin("backup", "absent").err
    assert awx.client.list(VERSION, "AWXBackup", awx.namespace) == []


def test_a_restore_into_a_new_instance_asks_nothing(operated, nightly):
    statuses = [
        holding("Reconciling", "Restoring", progress="42% of 900 MB read"),
        holding("Ready", restoreComplete=True),
    ]
    done = operated("restore", "copy", "--from-backup", "nightly", statuses=statuses)
    assert done.code == 0 and done.out.startswith("Restored copy") and "42% of 900 MB read" in done.err


def test_a_restore_over_data_needs_consent(admin, awx, nightly):
    awx.create()
    room = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    awx.client.create(
        manifest("PersistentVolumeClaim", "postgres-15-gone-postgres-15-0", spec=room), awx.namespace
    )
    words = ("--from-backup", "nightly", "--no-wait")
    for name in ("demo", "gone"):
        unattended = admin("restore", name, *words, stdin=f"{name}\n".encode())
        assert unattended.code == 2 and "give --yes" in unattended.err
    assert [admin("restore", "demo", *words, typed=answer).code for answer in ("y\n", "")] == [1, 1]
    assert "name the AWX as the argument" in admin("restore", "new", *words, "--set=deployment_name=demo").err
    assert awx.names("AWXRestore") == []

    assert admin("restore", "demo", *words, "--name=typed", typed="demo\n").code == 0
    assert admin("restore", "demo", *words, "--name=told", "--yes").code == 0
    assert awx.names("AWXRestore") == ["told", "typed"]


def test_a_restore_needs_a_finished_backup(admin, nightly):
    assert "the newest are nightly\n" in admin("restore", "copy", "--from-backup", "nigthly").err
    assert "has not finished" in admin("restore", "copy", "--from-backup", "unfinished").err


@given(st.integers(0, 100), st.text())
def test_the_bar_reads_a_percentage_and_stays_within_bounds(number, text):
    assert percentage(f"Loading: {number}% of 900 MB read") == number
    assert 0 <= (percentage(text) or 0) <= 100
